"""Read and write other programs' files, following links and keeping permissions."""

from __future__ import annotations

import contextlib
import errno
import json
import os
import shutil
import stat
import tempfile
from collections.abc import Iterable
from pathlib import Path

import tomli

# What reading, parsing or writing someone else's file can raise.
ERRORS = (OSError, ValueError, RecursionError)
# In an error's text, the parser's own message follows these words, and can quote the file.
UNPARSED = "does not parse"


def read(path: str) -> str | None:
    """Return the exact text, with its byte order mark and line ends, or None if it is missing."""
    try:
        if not stat.S_ISREG(os.stat(path).st_mode):
            # It may be a link to /dev/null, which writing by rename would replace.
            raise OSError(errno.EINVAL, "it is not a regular file")
        return Path(path).read_bytes().decode()
    except FileNotFoundError:
        return None


def cause_of(error: Exception) -> str:
    if isinstance(error, RecursionError):
        return "it is nested too deeply"
    if isinstance(error, UnicodeError):
        return "it is not UTF-8"
    if isinstance(error, json.JSONDecodeError | tomli.TOMLDecodeError):
        return f"line {error.lineno} {UNPARSED}: {error.msg}"
    return (error.strerror if isinstance(error, OSError) else None) or str(error)


def require_writable(path: str) -> None:
    """Raise an error if the file is read-only. A rename, or running as root, would ignore that."""
    real = Path(os.path.realpath(path))
    if os.path.islink(path) and not real.parent.exists():
        raise OSError(errno.ENOENT, f"it is a link to {real}, whose folder is missing")
    for folder in Path(path).parents:
        if folder.is_symlink() and not folder.exists():
            raise OSError(errno.ENOENT, f"{folder} is a link that leads nowhere")
    for each, subject in ((real, "it"), (real.parent, f"its folder {real.parent}")):
        if each.exists() and not (each.stat().st_mode & stat.S_IWUSR and os.access(each, os.W_OK)):
            raise OSError(errno.EACCES, f"{subject} is read-only")


def missing_folders(path: str) -> list[str]:
    return [str(folder) for folder in Path(path).parents if not os.path.lexists(folder)]


def write(path: str, text: str) -> None:
    real, content = Path(os.path.realpath(path)), text.encode()
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    old = real.stat() if real.exists() else None
    if old and old.st_nlink > 1:
        # A rename would break the file's other hard links.
        _overwrite(real, content, old.st_size)
        return
    descriptor, draft = tempfile.mkstemp(dir=real.parent, prefix=f".{real.name}.")
    try:
        with open(descriptor, "wb") as file:
            if old:
                os.fchown(descriptor, old.st_uid, old.st_gid)
                shutil.copystat(real, draft)
            file.write(content)
            file.flush()
            os.fsync(descriptor)
        os.replace(draft, real)
    finally:
        Path(draft).unlink(missing_ok=True)


def _overwrite(real: Path, content: bytes, size: int) -> None:
    """Write in place. Spaces are appended first, so a full disk fails before any data is lost."""
    try:
        with real.open("ab") as file:
            file.write(b" " * (len(content) - size))
    except OSError:
        os.truncate(real, size)
        raise
    with real.open("r+b") as file:
        file.write(content.ljust(size))
        file.truncate(len(content))


def remove_empty(folders: Iterable[str]) -> None:
    for folder in sorted(folders, key=len, reverse=True):
        with contextlib.suppress(OSError):
            os.rmdir(folder)
