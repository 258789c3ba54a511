"""Moves the branch that is merged into. Nothing is ever stashed, reset or aborted there."""

from __future__ import annotations

import os
from pathlib import PurePosixPath

from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.checkout_state import operation_in, uncommitted_paths
from tmux_agents.features.worktrees.merging.merge_failures import listed
from tmux_agents.features.worktrees.repository import Repository
from tmux_agents.host.git import Checkout, checkout_of
from tmux_agents.host.git_program import Git


def check_can_move(repository: Repository, branch: str, old: str, tree: str) -> Checkout | None:
    """Fail if the user's work is in the way of this tree. Return the branch's checkout, if any."""
    checkouts = repository.checkouts_of(branch)
    if not checkouts:
        return None
    checkout, *others = checkouts
    place = f"{branch} is checked out in {checkout.root}"
    if others:
        raise _in_the_way(f"{place} and in another place too")
    if checkout_of(checkout.root) != checkout:
        raise _in_the_way(f"{place}, which is missing")
    if operation := operation_in(checkout):
        raise _in_the_way(f"{place}, where a {operation} is under way; finish that first")
    if files := _own_work_in_the_way(repository.git.at(checkout.root), old, tree):
        cause = f"where the merge would overwrite your own {listed(files)}"
        raise _in_the_way(f"{place}, {cause}; commit or move that first", files)
    return checkout


def move(repository: Repository, branch: str, old: str, new: str, reason: str) -> None:
    """Move the branch and its checkout in one git command, and only from `old`."""
    ref, git = f"refs/heads/{branch}", repository.git
    checkout = check_can_move(repository, branch, old, new)
    if checkout is None:
        git.text("update-ref", "-m", reason, ref, new, old)
        return
    # `git merge` changes the files first. It must not find out only then that it cannot move the
    # branch, because that has moved or is locked, or because a hook objects.
    git.text("update-ref", "--stdin", stdin=f"start\nupdate {ref} {new} {old}\nprepare\nabort\n")
    if checkout.branch != branch:
        raise _in_the_way(f"{checkout.root} has just left {branch}")
    there = git.at(checkout.root).with_variables(GIT_REFLOG_ACTION=reason)
    no_options = ("-c", f"branch.{branch}.mergeOptions=", "-c", "submodule.recurse=false")
    careful = ("--ff-only", "--no-autostash", "--no-overwrite-ignore")
    ran = there.run(*no_options, "merge", "--quiet", *careful, new)
    if git.is_ancestor(new, ref):
        return
    cause = f"git did not move {branch}:\n{ran.last_words}"
    if written := _own_work_in_the_way(there, old, new):
        # It ran out of space, say. To take them back would be a reset in the user's checkout.
        cause += f"\nThese files in {checkout.root} may be git's, and not yours: {listed(written)}"
    raise Failure("git_failed", cause)


def _own_work_in_the_way(git: Git, old: str, tree: str) -> list[str]:
    """List the changed, untracked and ignored files that this tree would replace."""
    fields = git.fields("diff-tree", "-r", "-z", "--name-status", "--no-renames", old, tree)
    changes = dict(zip(fields[1::2], fields[::2], strict=True))
    written = {path for path, change in changes.items() if change != "D"}
    # git would drop a staged file, and even a submodule's checkout, to put a file in its place.
    found = {
        path
        for path in uncommitted_paths(git, untracked=False)
        if path in changes or not written.isdisjoint(_parents(path))
    }
    for path in written:
        on_disk = os.path.join(git.directory, path)
        if changes[path] == "T" and _is_folder(on_disk) and os.listdir(on_disk):
            found.add(path)
        elif changes[path] == "A" and _is_folder(on_disk):
            found.update(git.fields("ls-files", "--others", "-z", "--", f":(literal){path}"))
    # A file can also be where the merge needs a folder.
    needed = {each for path in written if changes[path] == "A" for each in (path, *_parents(path))}
    for path in needed:
        on_disk = os.path.join(git.directory, path)
        if os.path.lexists(on_disk) and not _is_folder(on_disk) and _is_untracked(git, path):
            found.add(path)
    return sorted(found)


def _parents(path: str) -> list[str]:
    return [str(each) for each in PurePosixPath(path).parents]


def _is_folder(path: str) -> bool:
    return os.path.isdir(path) and not os.path.islink(path)


def _is_untracked(git: Git, path: str) -> bool:
    # This goes by git's own view, which knows of file systems that ignore letter case.
    return bool(git.fields("ls-files", "--others", "-z", "--", f":(literal,icase){path}"))


def _in_the_way(cause: str, files: list[str] | None = None) -> Failure:
    return Failure("conflict", f"nothing was merged, because {cause}", {"files": files or []})
