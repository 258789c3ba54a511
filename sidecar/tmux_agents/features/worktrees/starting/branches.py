"""Finds the branch that `--worktree` means, and the names that a new branch cannot have."""

from __future__ import annotations

import itertools
import os
import re
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.removing.trash import Trash
from tmux_agents.features.worktrees.removing.trash_entry import TrashEntry
from tmux_agents.features.worktrees.repository import Repository, Worktree


@dataclass(frozen=True)
class Branch:
    name: str
    exists: bool = False
    # The remote-tracking branch that it stands for, such as `origin/fix`.
    remote: str | None = None


def check_name(repository: Repository, name: str) -> None:
    is_valid = repository.git.run("check-ref-format", f"refs/heads/{name}").ok
    if not is_valid or name.startswith("-") or name in ("HEAD", "@"):
        raise Failure("usage", f"{name!r} cannot be a git branch's name")


def find_branch(repository: Repository, asked: str) -> Branch:
    """A local branch comes first, then a remote's. Any other name is for a new branch."""
    check_name(repository, asked)
    name = asked.removeprefix("refs/heads/")
    if repository.has_branch(name):
        return Branch(name, exists=True)
    git, tracked = repository.git, _refs(repository, "refs/remotes")
    remotes = git.text("remote").split()
    qualified = re.sub("^(refs/)?remotes/", "", name)
    if remote := next((each for each in remotes if qualified.startswith(f"{each}/")), None):
        if qualified not in tracked:
            hint = f"run `git fetch {remote}`, or choose a name that does not begin with {remote}/"
            raise Failure("not_found", f"there is no branch {qualified}; {hint}")
        return _local_for(repository, qualified, qualified.removeprefix(f"{remote}/"))
    having = [f"{each}/{name}" for each in remotes if f"{each}/{name}" in tracked]
    preferred = f"{git.run('config', 'checkout.defaultRemote').output.strip()}/{name}"
    if len(having) > 1 and preferred not in having:
        choices = " or ".join(f"--worktree {each}" for each in having)
        raise Failure("usage", f"several remotes have a branch {name}; say {choices}")
    return Branch(name, remote=preferred if preferred in having else next(iter(having), None))


def local_branches(repository: Repository) -> list[str]:
    """List them with the latest commit first."""
    return _refs(repository, "--sort=-committerdate", "refs/heads")


def taken_names(repository: Repository) -> set[str]:
    """Return the names, casefolded, that would clash with a ref, a folder or the trash."""
    remote = _refs(repository, "refs/remotes")
    refs = [*_refs(repository, "refs/heads"), *_refs(repository, "refs/tags"), *remote]
    refs += [each.partition("/")[2] for each in remote]
    known: list[Worktree | TrashEntry] = [*repository.worktrees(), *Trash(repository).entries()]
    refs += [each.name for each in known]
    # With a branch `fix/cart`, git cannot have a branch `fix`.
    names = [part for ref in refs for part in itertools.accumulate(ref.split("/"), os.path.join)]
    names += [os.path.basename(each.path) for each in known]
    if os.access(repository.folder, os.R_OK) and os.path.isdir(repository.folder):
        names += os.listdir(repository.folder)
    return {name.casefold() for name in (*names, "HEAD")}


def _local_for(repository: Repository, remote: str, name: str) -> Branch:
    check_name(repository, name)
    if not repository.has_branch(name):
        return Branch(name, remote=remote)
    git = repository.git
    upstream = git.text("for-each-ref", "--format=%(upstream)", f"refs/heads/{name}")
    if upstream != f"refs/remotes/{remote}" and git.commit(name) != git.commit(remote):
        hint = f"say --worktree {name} for yours, or --worktree NEW_NAME --base {remote}"
        raise Failure("usage", f"your branch {name} is not {remote}; {hint}")
    return Branch(name, exists=True, remote=remote)


def _refs(repository: Repository, *selection: str) -> list[str]:
    listing = repository.git.text("for-each-ref", "--format=%(refname:lstrip=2)", *selection)
    return listing.split("\n") if listing else []
