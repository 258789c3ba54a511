"""Describes one removed worktree, as its file in the trash does."""

from __future__ import annotations

import os
from dataclasses import dataclass
from typing import Literal

KEPT_FOR = 14 * 24 * 3600
# An entry with another number is from a later release, and is left alone.
FORMAT = 1


@dataclass(frozen=True)
class TrashEntry:
    id: str
    # This grows with each removal, which a clock need not.
    number: int
    removed_at: float
    name: str
    path: str
    # The name of git's own folder for the worktree.
    registration: str
    # The branch that it was on, and the commit. A new repository has no commit.
    branch: str | None
    commit: str | None
    with_branch: bool
    had_folder: bool
    # Whether the user asked for this removal. Only then does a bare `undo` choose it.
    asked_for: bool = True
    # The branch's lines in git's config, such as its upstream, each as "KEY\nVALUE".
    branch_settings: tuple[str, ...] = ()
    # An entry is `moving` on its way in or out. After a crash, such a one is put back.
    state: Literal["moving", "kept", "erasing"] = "moving"
    size: int = 0
    format: int = FORMAT

    @property
    def folder(self) -> str:
        """Where its files are. This is beside the worktree, so that a rename can move them."""
        return os.path.join(os.path.dirname(self.path), ".trash", self.id)

    @property
    def ref(self) -> str:
        return f"refs/tmux-agents/trash/{self.id}"

    @property
    def expires(self) -> float:
        return self.removed_at + KEPT_FOR

    def as_json(self) -> dict[str, object]:
        return {
            "id": self.id,
            "branch": self.name,
            "path": self.path,
            "trash": self.folder if self.had_folder else None,
            "commit": self.commit,
            "with_branch": self.with_branch,
            "bytes": self.size,
            "expires": int(self.expires),
        }
