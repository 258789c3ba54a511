"""Prepares text from tmux for its place in a message."""

from __future__ import annotations

import math
import re
from collections.abc import Callable
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.limits import MESSAGE_BYTES
from tmux_agents.core.text import printable

# Such as the `ESC ( B` that `tput sgr0` leaves in logs.
_CHARACTER_SET = re.compile(r"\x1b[ -/]+[0-~]")


@dataclass(frozen=True)
class Insertion:
    # Where the text is from, as a sentence would name it: "the selection".
    origin: str
    text: str
    # Whether it needs lines of its own even if it is a single line.
    is_block: bool = True


@dataclass(frozen=True)
class Source:
    """A row of a list to insert from. Its text is read only when the user picks it."""

    cells: tuple[str, ...]
    read: Callable[[], Insertion]


def cleaned(insertion: Insertion, message: str) -> str:
    """Return the text without control codes. Fail if it is empty or `message` has no room."""
    text = printable(_CHARACTER_SET.sub("", re.sub(r"\r+\n?", "\n", insertion.text)))
    text = re.sub(r"\A\s*\n", "", text).rstrip()
    if not text:
        raise Failure("usage", f"There is no text in {insertion.origin}.")
    # It may get a line break on each side.
    check_room(insertion.origin, len(text.encode()), len(message.encode(errors="replace")) + 2)
    return text


def check_room(origin: str, size: int, used: int = 0) -> None:
    if size + used > MESSAGE_BYTES:
        total = math.ceil((size + used) / 1024)
        raise Failure(
            "prompt_too_large",
            f"Not inserted: with {origin} the message would be {total:,} KiB, and the limit is "
            f"{MESSAGE_BYTES >> 10} KiB. Save it to a file, and name that with @.",
        )
