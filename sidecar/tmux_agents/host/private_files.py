"""Creates and writes files that only the user can read."""

from __future__ import annotations

import contextlib
import os
import tempfile


def touch_private(path: str) -> None:
    """Create the file as private before other code opens it and creates it by the umask."""
    with contextlib.suppress(OSError):
        os.close(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))


def write_private(path: str, text: str) -> None:
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | os.O_NOFOLLOW, 0o600)
    with open(descriptor, "w", encoding="utf-8", errors="replace") as file:
        # A file that already existed has kept its old mode.
        os.fchmod(descriptor, 0o600)
        file.write(text)


def replace_private(path: str, text: str) -> None:
    """Write a file in one step, so that a reader or a crash never finds half of it."""
    handle, fresh = tempfile.mkstemp(dir=os.path.dirname(path), prefix="draft-")
    with open(handle, "w", encoding="utf-8", errors="replace") as file:
        file.write(text)
    os.replace(fresh, path)
