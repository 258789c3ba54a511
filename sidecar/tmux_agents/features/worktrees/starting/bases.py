"""Decides what a new worktree starts from."""

from __future__ import annotations

import os
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.repository import Repository
from tmux_agents.host.git import Checkout, checkout_of
from tmux_agents.host.git_program import Git


@dataclass(frozen=True)
class Base:
    # A branch, a remote-tracking branch or a tag; otherwise the commit's id.
    name: str
    commit: str


def checkout_in(repository: Repository, directory: str) -> Checkout | None:
    """Return the directory's checkout. A bare repository's own folder has none."""
    found = checkout_of(os.path.realpath(directory))
    return found if found and found.common_dir == repository.common_dir else None


def git_in(repository: Repository, directory: str) -> Git:
    """Return a Git for which HEAD, hooks and sparse patterns are those of the directory."""
    checkout = checkout_in(repository, directory)
    return repository.git.at(checkout.root) if checkout else repository.git


def named_base(repository: Repository, directory: str, ref: str) -> Base:
    git = git_in(repository, directory)
    commit = git.commit(ref)
    if commit is None:
        remote = git.run("for-each-ref", "--format=%(refname:short)", f"refs/remotes/*/{ref}")
        close = " or ".join(remote.output.split())
        hint = f"did you mean {close}?" if close else "name a branch, a tag or a commit"
        raise Failure("not_found", f"{repository.path} has no {ref!r} to start from; {hint}")
    if repository.has_branch(branch := ref.removeprefix("refs/heads/")):
        return Base(branch, commit)
    full = (f"{prefix}{ref}" for prefix in ("", "refs/", "refs/tags/", "refs/remotes/"))
    lasting = (name for name in full if name.startswith(("refs/tags/", "refs/remotes/")))
    is_named = any(git.run("show-ref", "-q", "--verify", name).ok for name in lasting)
    return Base(ref if is_named else commit, commit)


def default_base(repository: Repository, directory: str) -> Base | None:
    """Return the directory's branch, or None if that has no commit yet.

    In a worktree of ours it is that worktree's base, so that no unreviewed work is passed on.
    """
    checkout, git = checkout_in(repository, directory), git_in(repository, directory)
    worktree = repository.worktree_at(checkout.root) if checkout else None
    if worktree and worktree.ours:
        # Its base may have been deleted since.
        for name in filter(None, (worktree.base, repository.default_branch)):
            if commit := git.commit(name):
                return Base(name, commit)
        return None
    commit = git.commit("HEAD")
    branch = (checkout or Checkout(directory, repository.common_dir, repository.common_dir)).branch
    return Base(branch or commit, commit) if commit else None
