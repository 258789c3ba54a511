"""Follows a JSON Lines file that another process writes, reading a bounded slice at a time."""

from __future__ import annotations

import json
import os
from collections.abc import Sequence
from typing import Any

Record = dict[str, Any]

SLICE = 2 << 20
LONGEST_LINE = 4 << 20


def parse(data: bytes) -> Record | None:
    try:
        record = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return record if isinstance(record, dict) else None


def first_record(path: str) -> Record | None:
    """Return the file's first record. This also reads a small file that holds one object."""
    try:
        with open(path, "rb") as file:
            return parse(file.readline(LONGEST_LINE))
    except OSError:
        return None


class JsonLines:
    """A reader that follows one file.

    Without an `offset`, it starts near the end and skips ahead if it falls far behind. Setting
    `path` follows a file that has moved: it goes on in a renamed file, and begins again in a copy.
    """

    def __init__(self, path: str, offset: int | None = None, needles: Sequence[bytes] = ()) -> None:
        self.path = path
        self.offset = offset or 0
        self.size = 0
        # More is on disk than the last `read` returned.
        self.behind = False
        # The last `read` began again, because the file was cut short or replaced.
        self.restarted = False
        # The last `read` found no file that it could read.
        self.missing = False
        self._skipped_a_line = False
        # If there are needles, only the lines that contain one are parsed.
        self._needles = needles
        self._tail_only = offset is None
        self._inode: int | None = None
        self._partial = b""
        self._skipping = False

    @property
    def incomplete(self) -> bool:
        """Whether a line was too long to read, or the file could not be read to its end."""
        unread = self._inode is None or self.offset < self.size
        return self._skipped_a_line or (self.missing and unread)

    def read(self, at_most: int = SLICE) -> list[Record]:
        """Return the next whole records, skipping lines that are too long or not JSON objects."""
        self.behind = self.restarted = self.missing = False
        try:
            found = os.stat(self.path)
            self.size = found.st_size
            if self._inode not in (None, found.st_ino) or self.size < self.offset:
                self.offset, self._partial, self._skipping, self.restarted = 0, b"", False, True
            backlog = SLICE if self.offset == 0 else 4 * LONGEST_LINE
            if self._tail_only and self.size - self.offset > backlog:
                self.offset, self._partial, self._skipping = self.size - SLICE, b"", True
            self._inode = found.st_ino
            if self.size == self.offset:
                return []
            with open(self.path, "rb", buffering=0) as file:
                data = os.pread(file.fileno(), min(at_most, self.size - self.offset), self.offset)
        except OSError:
            self.missing = True
            return []
        self.offset += len(data)
        self.behind = self.offset < self.size
        *lines, self._partial = (self._partial + data).split(b"\n")
        if self._skipping and lines:
            lines, self._skipping = lines[1:], False
        if self._skipping or len(self._partial) > LONGEST_LINE:
            self._partial, self._skipping, self._skipped_a_line = b"", True, True
        if self._needles:
            lines = [line for line in lines if any(needle in line for needle in self._needles)]
        return [record for line in lines if (record := parse(line))]
