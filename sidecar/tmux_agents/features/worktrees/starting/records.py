"""Writes the record that makes a worktree ours. Hold the repository's lock.

The record is written before git runs, and moved into place afterwards. If the sidecar dies in
between, git goes on without it, and the next one finds the record waiting.
"""

from __future__ import annotations

import json
import os
from pathlib import Path

from tmux_agents.features.worktrees.repository import Repository
from tmux_agents.host.git import RECORD_FILE, Checkout, WorktreeRecord, read_record

_WAITING = "tmux-agents-next.json"


def write_ahead(repository: Repository, record: WorktreeRecord) -> None:
    Path(repository.common_dir, _WAITING).write_text(f"{json.dumps(vars(record))}\n")


def move_into_place(repository: Repository) -> None:
    """Give the waiting record to its worktree, or drop it if git has made none."""
    waiting = Path(repository.common_dir, _WAITING)
    if record := read_record(str(waiting)):
        for each in repository.worktrees():
            is_it = each.branch == record.branch and os.path.dirname(each.path) == repository.folder
            if is_it and each.checkout.record is None:
                waiting.replace(Path(each.checkout.git_dir, RECORD_FILE))
                return
    waiting.unlink(missing_ok=True)


def rewrite(checkout: Checkout, record: WorktreeRecord) -> None:
    draft = Path(checkout.git_dir, f"{RECORD_FILE}.new")
    draft.write_text(f"{json.dumps(vars(record))}\n")
    draft.replace(Path(checkout.git_dir, RECORD_FILE))
