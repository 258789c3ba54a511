"""Splits one file's patch into lines, each with its kind and its line numbers."""

from __future__ import annotations

import re
from enum import Enum
from typing import NamedTuple

_HUNK = re.compile(r"@@ -(\d+)(?:,\d+)? \+(\d+)")


class Kind(Enum):
    """The value is the line's first character in a patch, where the kind has one."""

    ADDED = "+"
    REMOVED = "-"
    CONTEXT = " "
    HUNK = "@"
    NO_NEWLINE = "\\"
    HEADER = ""


class PatchLine(NamedTuple):
    kind: Kind
    # A line of the file is without its sign.
    text: str
    # Its number before the change and after it, or 0 if the file did not have it then.
    old: int = 0
    new: int = 0

    @property
    def number(self) -> int:
        return self.new or self.old

    @property
    def signed(self) -> str:
        return self.kind.value + self.text if self.number else self.text


def patch_lines(patch: str) -> list[PatchLine]:
    lines, old, new, in_hunk = [], 0, 0, False
    for text in patch.split("\n")[:-1]:
        sign = text[:1] if in_hunk else ""
        if sign == "+":
            lines.append(PatchLine(Kind.ADDED, text[1:], 0, new))
            new += 1
        elif sign == "-":
            lines.append(PatchLine(Kind.REMOVED, text[1:], old, 0))
            old += 1
        elif sign == " ":
            lines.append(PatchLine(Kind.CONTEXT, text[1:], old, new))
            old, new = old + 1, new + 1
        elif sign == "\\":
            lines.append(PatchLine(Kind.NO_NEWLINE, text))
        elif hunk := _HUNK.match(text):
            lines.append(PatchLine(Kind.HUNK, text))
            old, new, in_hunk = int(hunk[1]), int(hunk[2]), True
        else:
            lines.append(PatchLine(Kind.HEADER, text))
            in_hunk = False
    return _without_usual_returns(lines) if "\r" in patch else lines


def _without_usual_returns(lines: list[PatchLine]) -> list[PatchLine]:
    """Drop the CRs of a file that has CRLF throughout. In any other they may be the change."""
    following = [*(each.kind for each in lines[1:]), None]
    ended = (
        line for line, then in zip(lines, following, strict=True) if then is not Kind.NO_NEWLINE
    )
    if not all(line.text.endswith("\r") for line in ended if line.number):
        return lines
    return [line._replace(text=line.text.removesuffix("\r")) for line in lines]
