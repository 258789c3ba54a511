"""Finds Codex's rollouts by name.

A thread's first file is `rollout-TIME-THREAD.jsonl`. Each rewind in 0.177 starts another one,
`rollout-TIME-THREAD_ROLLOUT.jsonl`.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterator

_THREAD = re.compile(r"-([0-9a-f-]{36})(?:_[0-9a-f-]{36})?\.jsonl\Z")


def thread_in(path: str) -> str:
    """Return the id of the thread that a rollout's name gives, or an empty string."""
    found = _THREAD.search(path)
    return found[1] if found else ""


def is_first_rollout(path: str) -> bool:
    return path.endswith(f"-{thread_in(path)}.jsonl")


def rollouts_of(home: str, thread: str) -> Iterator[str]:
    """Yield every file of a thread, or of all threads for `*`."""
    name = f"rollout-*-{thread}*.jsonl"
    return glob.iglob(os.path.join(glob.escape(home), "sessions", "*", "*", "*", name))


def rollout_near(path: str, rollout: str) -> str | None:
    """Find a file by the last id in its name, among the same sessions as `path`."""
    day = os.path.dirname(path)
    name = f"rollout-*[-_]{glob.escape(rollout)}.jsonl"
    every_day = os.path.join(glob.escape(day.rsplit(os.sep, 3)[0]), "*", "*", "*")
    for folder in (glob.escape(day), every_day):
        if found := next(glob.iglob(os.path.join(folder, name)), None):
            return found
    return None
