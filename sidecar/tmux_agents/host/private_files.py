"""Writing a file that only the user can read."""

from __future__ import annotations

import contextlib
import os


def touch_private(path: str) -> None:
    """For a file that something else is about to open, and would create by the umask."""
    with contextlib.suppress(OSError):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


def write_private(path: str, text: str) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600)
    with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
        # One that was already there has kept its mode.
        os.fchmod(descriptor, 0o600)
        file.write(text)
