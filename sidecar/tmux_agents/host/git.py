"""Finds a directory's git branch by reading git's files, without starting git."""

from __future__ import annotations

import os


def branch_of(directory: str) -> str | None:
    """Return the directory's branch, or the short commit id if the head is detached."""
    while True:
        marker = os.path.join(directory, ".git")
        if os.path.exists(marker):
            break
        directory, child = os.path.split(directory)
        if not child:
            return None
    # In a worktree or submodule, `.git` is a file that names the real folder.
    pointer = _first_line(marker).removeprefix("gitdir: ")
    head = _first_line(os.path.join(directory, pointer or ".git", "HEAD"))
    if head.startswith("ref: "):
        # A reftable repository keeps a stub here.
        return None if head.endswith("/.invalid") else head.removeprefix("ref: refs/heads/")
    return head[:7] or None


def _first_line(path: str) -> str:
    try:
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.readline(4096).strip()
    except (OSError, ValueError):
        return ""
