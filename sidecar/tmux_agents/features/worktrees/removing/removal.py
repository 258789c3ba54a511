"""The one way in which a worktree is removed or brought back. Hold the repository's lock."""

from __future__ import annotations

import os
from pathlib import Path

from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.checkout_state import has_uncommitted
from tmux_agents.features.worktrees.removing.trash import Trash
from tmux_agents.features.worktrees.removing.trash_entry import TrashEntry
from tmux_agents.features.worktrees.repository import Repository, Worktree


def why_it_must_stay(
    repository: Repository, worktree: Worktree, *, asked_for: bool = True
) -> str | None:
    """Give the reason why nobody may have this worktree removed, if there is one."""
    worktrees, branch = repository.worktrees(), worktree.branch
    if worktree not in worktrees:
        return "it has changed or gone meanwhile"
    if not worktree.ours:
        return "tmux-agents did not make it"
    if worktree.is_locked:
        return "it is locked, and `git worktree unlock` unlocks it"
    if os.path.lexists(worktree.path) and not worktree.is_present:
        return f"what is now at {worktree.path} is not that worktree"
    others = [each for each in worktrees if each != worktree]
    for path in (repository.path, repository.common_dir, *(each.path for each in others)):
        if Path(path).is_relative_to(worktree.path):
            return f"it contains {path}"
    # When a launch tidies up, no branch goes but one that it has just made.
    if not (asked_for and branch):
        return None
    if branch == repository.default_branch:
        return f"{branch} is the default branch"
    if based := [each for each in worktrees if each.base == branch]:
        return f"{branch} is the base of {based[0].path}"
    if len(repository.checkouts_of(branch)) > 1:
        return f"{branch} is checked out in another place too"
    return None


def remove(
    repository: Repository, worktree: Worktree, *, with_branch: bool = True, asked_for: bool = True
) -> TrashEntry:
    """Move a worktree to the trash. The caller has made sure that nothing runs in it."""
    if reason := why_it_must_stay(repository, worktree, asked_for=asked_for):
        raise kept_because(worktree, reason)
    record = worktree.checkout.record
    # If its agent has switched to another branch, that may be one of the user's.
    with_branch = with_branch and (record is None or record.branch == worktree.branch)
    try:
        return Trash(repository).add(worktree, with_branch=with_branch, asked_for=asked_for)
    except OSError as error:
        raise Failure("storage", f"{worktree.name} stays, since it cannot move: {error}") from None


def kept_because(worktree: Worktree, reason: str, code: str = "not_permitted") -> Failure:
    return Failure(code, f"the worktree of {worktree.name} stays, because {reason}")


def take_back(repository: Repository, worktree: Worktree, *, with_branch: bool) -> bool:
    """Remove a worktree that was made for a launch that failed, unless it has work in it."""
    git = repository.git.at(worktree.path)
    elsewhere = [f"--exclude={worktree.branch}"] if with_branch else []
    record = worktree.checkout.record
    start = [record.start] if record and record.start else []
    own = git.run("rev-list", "-1", "HEAD", "--not", *elsewhere, "--branches", "--remotes", *start)
    try:
        if own.output or has_uncommitted(git):
            return False
        ignored = git.text("ls-files", "--others", "--directory")
        entry = remove(repository, worktree, with_branch=with_branch, asked_for=False)
        if not ignored:
            Trash(repository).erase(entry)
    except (Failure, OSError):
        return False
    return True


def forget_missing(repository: Repository, worktree: Worktree) -> None:
    """Drop the registration of a worktree whose folder was deleted. Its branch stays."""
    if worktree.is_present:
        raise kept_because(worktree, "its folder is there")
    remove(repository, worktree, with_branch=False, asked_for=False)


def bring_back(repository: Repository, name: str | None) -> TrashEntry:
    """Undo the last removal, or the last one of this branch, or the one with this id."""
    trash = Trash(repository)
    entries = sorted(trash.entries(), key=lambda each: not each.asked_for)
    entry = next((e for e in entries if (name in (e.name, e.id) if name else e.asked_for)), None)
    if entry is None:
        held = ", ".join(dict.fromkeys(each.name for each in entries))
        missing = f"{name!r} is not in the trash" if name else "there is nothing to undo"
        raise Failure(
            "not_found", f"{missing}; the trash of {repository.path} has {held or 'nothing'}"
        )
    if entry.state == "kept":
        _refuse_to_overwrite(repository, entry)
    try:
        trash.take_out(entry)
    except OSError as error:
        raise Failure("storage", f"{entry.name} stays in the trash: {error}") from None
    trash.settle()
    return entry


def _refuse_to_overwrite(repository: Repository, entry: TrashEntry) -> None:
    branch = entry.branch
    if Trash(repository).is_anothers(entry):
        cause = "its files belong to the repository that this one was copied from"
    elif os.path.lexists(entry.path) or repository.worktree_at(entry.path):
        cause = f"{entry.path} exists again; discard or move that first"
    elif branch and entry.with_branch and repository.has_branch(branch):
        cause = f"the branch {branch} exists again; rename or delete that first"
    elif branch and repository.checkouts_of(branch):
        cause = f"{branch} is checked out in another place"
    else:
        return
    files = f", and its files are in {entry.folder}" if entry.had_folder else ""
    where = f"Its last commit is {(entry.commit or 'none')[:12]}{files}"
    raise Failure("conflict", f"{entry.name} stays in the trash: {cause}. {where}", {"files": []})
