"""Fits an agent's screen into a space that is narrower and shorter than its pane."""

from __future__ import annotations

import itertools
import re
from functools import lru_cache

from rich.text import Text

from tmux_agents.ui.board.frame import wrapped
from tmux_agents.ui.monitor.colored_screen import screen_lines

# Padding and rules, which can be shortened without losing a word.
_FILLER = re.compile(r"([ \u2500-\u259f])\1{3,}")


@lru_cache(maxsize=2)
def fitted_screen(screen: str, cursor: tuple[int, int] | None, cells: int) -> list[Text]:
    """Fold the long lines, and keep one of each run of blank lines. Mark the cursor, if given."""
    lines = screen_lines(screen)
    for line in lines:
        line.rstrip()
    if cursor:
        lines += [Text() for _ in range(len(lines), cursor[1] + 1)]
        _mark_cursor(lines[cursor[1]], cursor[0])
    fitted: list[Text] = []
    for line in lines:
        if line.plain or (fitted and fitted[-1].plain):
            fitted += _folded(_squeezed(line, cells), cells)
    return fitted


def _mark_cursor(line: Text, column: int) -> None:
    line.pad_right(max(0, column + 1 - line.cell_len))
    ends = itertools.accumulate(Text(character).cell_len for character in line.plain)
    index = next((n for n, end in enumerate(ends) if end > column), len(line) - 1)
    line.stylize("reverse", index, index + 1)


def _squeezed(line: Text, cells: int) -> Text:
    while (excess := line.cell_len - cells) > 0:
        longest = max(_FILLER.finditer(line.plain), key=lambda run: len(run[0]), default=None)
        if longest is None:
            break
        start = longest.start() + 1
        line = line[:start] + line[start + min(excess, len(longest[0]) - 2) :]
    # A popup's border takes two columns, which should not cost every full line a second row.
    return line[excess:] if excess > 0 and line.plain[:excess].isspace() else line


def _folded(line: Text, cells: int) -> list[Text]:
    if line.cell_len <= cells:
        return [line]
    return list(line.divide(itertools.accumulate(map(len, wrapped(line.plain, cells)[:-1]))))
