"""Converts an agent's screen to coloured text, dropping all other control sequences."""

from __future__ import annotations

import re

from rich.ansi import AnsiDecoder
from rich.text import Text

_ESCAPES = re.compile(
    r"""
      (?P<colour>\x1b\[[0-9;:]*m)
    | \x1b\[[0-?]*[ -/]*[@-~]
    | \x1b[]PX^_][^\x07\x1b]*(?:\x07|\x1b\\)?
    | [\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]
    """,
    re.VERBOSE,
)


def screen_lines(screen: str) -> list[Text]:
    # One decoder, because tmux carries a colour over from line to line.
    decoder = AnsiDecoder()
    safe = _ESCAPES.sub(lambda found: found["colour"] or "", screen)
    lines = [decoder.decode_line(line) for line in safe.split("\n")]
    for line in lines:
        line.expand_tabs(8)
    while lines and not lines[-1].plain.strip():
        lines.pop()
    return lines
