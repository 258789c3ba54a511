"""Describes a git worktree, and the changes in a checkout."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True)
class WorktreeInfo:
    """The linked worktree that an agent is in: `worktree` in the AGENT object."""

    path: str
    # None while its head is detached.
    branch: str | None
    base: str | None


@dataclass(frozen=True)
class ChangeTotals:
    """How many files have changed, and how many lines were added to and removed from them."""

    files: int = 0
    added: int = 0
    removed: int = 0

    def __str__(self) -> str:
        return f"+{self.added} \N{MINUS SIGN}{self.removed}"
