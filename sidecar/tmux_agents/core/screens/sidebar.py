"""Crop off the panel that an agent draws beside its conversation."""

from __future__ import annotations

import unicodedata
from bisect import bisect_right
from functools import lru_cache

from tmux_agents.core.screens.excerpt import TIMEOUT_SECONDS, Excerpt
from tmux_agents.core.screens.reading import View
from tmux_agents.core.screens.rules import SidebarRules
from tmux_agents.core.screens.screen import Screen

# Terminals and agents disagree about the width of some emoji.
_SLACK = 4


def main_area(rules: SidebarRules, view: View) -> tuple[Screen, tuple[int, int] | None]:
    """Return the screen and the cursor without the sidebar, unless the sidebar has the focus."""
    screen, cursor = _up_to_edge(rules, _without_scrollbar(rules, Screen(view.screen))), view.cursor
    whole = screen, cursor
    found = Excerpt(screen, 0, screen.text.find("\n") + 1).first_of(rules.match)
    if found is None or not found.end:
        return whole
    if Excerpt.whole(screen).first_of(rules.focused):
        return whole
    border, column = screen.text[found.end - 1], _cells(screen.text[: found.end - 1])
    if cursor and cursor[0] <= column and view.cursor_visible:
        return whole
    cuts = []
    for line in screen.text.split("\n"):
        index = _border_index(line, border, column)
        if index is None:
            return whole
        cuts.append(index + 1 + rules.gap)
    return screen.cropped(cuts), cursor and (cursor[0] - column - 1 - rules.gap, cursor[1])


def has_right_panel(rules: SidebarRules, screen: Screen) -> bool:
    return Excerpt.whole(screen).first_of(rules.edge) is not None


def _without_scrollbar(rules: SidebarRules, screen: Screen) -> Screen:
    for pattern in rules.scrollbar:
        lengths = [len(line) for line in screen.text.split("\n")]
        for found in pattern.expression.finditer(screen.text, timeout=TIMEOUT_SECONDS):
            row, column = screen.place(found.start())
            lengths[row] = min(lengths[row], column)
        screen = screen.trimmed(lengths)
    return screen


def _up_to_edge(rules: SidebarRules, screen: Screen) -> Screen:
    found = Excerpt.whole(screen).first_of(rules.edge)
    if found is None:
        return screen
    _, length = screen.place(found.end)
    cells = _cells(screen.text[found.end - length : found.end])
    return screen.trimmed([_fitting(line, cells) for line in screen.text.split("\n")])


@lru_cache(maxsize=1024)
def _fitting(line: str, cells: int) -> int:
    """Return how many of the line's characters fit in this many cells."""
    if line.isascii():
        return cells
    return bisect_right(range(1, len(line) + 1), cells, key=lambda end: _cells(line[:end]))


def _border_index(line: str, border: str, column: int) -> int | None:
    """Find the border character nearest to `column`. The text may contain that character too."""
    indexes = (index for index, each in enumerate(line[: 2 * column + 1]) if each == border)
    misses = [(abs(_cells(line[:index]) - column), index) for index in indexes]
    return min(misses)[1] if misses and min(misses)[0] <= _SLACK else None


def _cells(text: str) -> int:
    """Count the cells that tmux's grid gives to captured text.

    Before version 3.6, tmux measures each character of an emoji sequence on its own, while
    `core.text.width` measures the whole sequence. The difference would move a crop by a few cells.
    """
    if text.isascii():
        return len(text)
    return sum(
        2 if unicodedata.east_asian_width(each) in "WF" else 1
        for each in text
        if unicodedata.category(each) not in ("Mn", "Me", "Cf")
    )
