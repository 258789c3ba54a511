"""Removes the worktrees that are merged, clean and unused. When unsure, it keeps them."""

from __future__ import annotations

import contextlib
from collections.abc import Callable

from tmux_agents.core.errors import Failure
from tmux_agents.features.worktrees.checkout_state import operation_in, submodule_work
from tmux_agents.features.worktrees.removing.removal import remove, why_it_must_stay
from tmux_agents.features.worktrees.removing.trash import Trash
from tmux_agents.features.worktrees.removing.trash_entry import TrashEntry
from tmux_agents.features.worktrees.repository import Repository, Worktree
from tmux_agents.features.worktrees.summary import state_of

# This says who is using a folder, if anyone is.
WhoUses = Callable[[str], str | None]


def clean(repository: Repository, who_uses: WhoUses, *, dry_run: bool) -> dict[str, str | None]:
    """Return each worktree's path, with the reason for keeping it, or None if it was removed."""
    reasons: dict[str, str | None] = {}
    for worktree in repository.worktrees():
        # Each is judged under the lock, just before it goes.
        with repository.locked():
            reason = _why_to_keep(repository, worktree) or who_uses(worktree.path)
            if reason is None and not dry_run:
                try:
                    # A branch that was there before us may be meant to last, as `release` is.
                    record = worktree.checkout.record
                    remove(repository, worktree, with_branch=record is None or record.made_branch)
                except Failure as failure:
                    reason = str(failure)
            reasons[worktree.path] = reason
    return reasons


def empty_trash(repository: Repository, *, dry_run: bool) -> list[TrashEntry]:
    """Return what was deleted. `Trash.undeletable` has the rest."""
    with repository.locked():
        trash, erased = Trash(repository), []
        for entry in (each for each in trash.entries() if each.state == "kept"):
            with contextlib.suppress(Failure, OSError):
                if not dry_run:
                    trash.erase(entry)
                erased.append(entry)
        return erased


def _why_to_keep(repository: Repository, worktree: Worktree) -> str | None:
    if reason := why_it_must_stay(repository, worktree):
        return reason
    if operation := operation_in(worktree.checkout):
        return f"a {operation} is under way in it"
    if worktree.branch is None:
        return "it is on no branch"
    state = state_of(repository, worktree)
    if state.problem or state.uncommitted:
        return state.problem or "it has uncommitted changes"
    if not state.merged:
        return f"it is not merged into {worktree.base}"
    return submodule_work(repository.git.at(worktree.path))
