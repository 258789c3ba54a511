"""What the form needs to know to propose a worktree, without asking again for each key."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class WorktreeOutlook:
    # Why no new branch can be made there, in a few words.
    obstacle: str | None = None
    base: str | None = None
    # The local branches, the latest first, and every name that a new one cannot have.
    branches: Sequence[str] = ()
    taken: Sequence[str] = ()
    # What the preset says.
    worktree: str | None = None
    new_worktree: bool | None = None
    prompt: str | None = None
