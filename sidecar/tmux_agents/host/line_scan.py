"""Reads a whole JSON Lines file once, in bounded memory, and notes the lines that are damaged."""

from __future__ import annotations

import math
import os
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import filterfalse
from typing import BinaryIO

from tmux_agents.host.json_lines import LONGEST_LINE, Record, parse

_BUFFER = 1 << 18
_TAILS = (1 << 14, 1 << 18)
# The start of the run stays, because it may complete an escape.
_BASE64 = re.compile(rb"(?<![A-Za-z0-9+/])([A-Za-z0-9+/]{16})[A-Za-z0-9+/]{1000,}")


@dataclass
class Damage:
    """What a scan had to pass over."""

    # The files that could not be read, or are in no known format.
    files: set[str] = field(default_factory=set)
    # How many lines of each file are not JSON objects, or are too long.
    lines: Counter[str] = field(default_factory=Counter)
    # The files whose last line is incomplete. That is no damage while it is still being written.
    unfinished: set[str] = field(default_factory=set)

    def add(self, other: Damage) -> None:
        self.files |= other.files
        self.lines.update(other.lines)
        self.unfinished |= other.unfinished


class Noise:
    """Tells the lines that a scan does not want by how they begin, which is cheap."""

    def __init__(self, start: bytes) -> None:
        """`start` is a verbose pattern."""
        self.begins = re.compile(start, re.VERBOSE).match
        # The dot jumps to the end of the line, and reads none of it.
        self.is_whole = re.compile(rb"(?:%b)(?s:.*)\}\n" % start, re.VERBOSE).match


NO_NOISE = Noise(rb"(?!)")


def scan_lines(
    path: str, damage: Damage, noise: Noise = NO_NOISE, end: float = math.inf
) -> Iterator[bytes]:
    """Yield the lines that begin before the offset `end`, and look like JSON objects."""
    try:
        with open(path, "rb", buffering=_BUFFER) as file:
            # Most lines are noise, and no Python code runs for those.
            lines = iter(partial(file.readline, LONGEST_LINE), b"")
            for line in filterfalse(noise.is_whole, lines):
                if end != math.inf and file.tell() - len(line) >= end:
                    return
                if line[-2:] == b"}\n" and line[:1] == b"{":
                    yield line
                elif whole := _unusual_line(line, file, not noise.begins(line), path, damage):
                    yield whole
    except FileNotFoundError:
        # Agents move and delete their records.
        return
    except OSError:
        damage.files.add(path)


def end_of(path: str, length: int) -> bytes:
    """Return a file's last bytes, or none if it cannot be read."""
    try:
        with open(path, "rb") as file:
            file.seek(max(0, file.seek(0, os.SEEK_END) - length))
            return file.read(length)
    except OSError:
        return b""


def last_record_with(path: str, needle: bytes) -> Record:
    """Return the last record near the end of a file that has the needle, or an empty one."""
    for length in _TAILS:
        tail = end_of(path, length)
        if (at := tail.rfind(needle)) >= 0:
            line = tail[tail.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0]
            if record := parse(line):
                return record
    return {}


def _unusual_line(
    start: bytes, file: BinaryIO, is_wanted: bool, path: str, damage: Damage
) -> bytes | None:
    """Deal with a line that is very long, blank, damaged, or still being written."""
    line = start
    if len(start) == LONGEST_LINE and not start.endswith(b"\n"):
        line = _without_images(start, file, is_wanted)
        if is_wanted and not line:
            damage.lines[path] += 1
    text = line.strip()
    if text.startswith(b"{") and text.endswith(b"}"):
        # An unfinished line can end in a brace by chance.
        is_whole = line.endswith(b"\n") or parse(text) is not None
        if is_whole:
            return text if is_wanted else None
    if text and (line.endswith(b"\n") or not text.startswith(b"{")):
        damage.lines[path] += 1
    elif text:
        damage.unfinished.add(path)
    return None


def _without_images(start: bytes, file: BinaryIO, is_wanted: bool) -> bytes:
    """Read to the end of a long line. Return it if it is wanted, and fits without its images."""
    kept, piece = b"", start
    while piece:
        if is_wanted:
            kept += _BASE64.sub(rb"\1", piece)
            is_wanted = len(kept) <= LONGEST_LINE
        piece = b"" if piece.endswith(b"\n") else file.readline(_BUFFER)
    return kept if is_wanted else b""
