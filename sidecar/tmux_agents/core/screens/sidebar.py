"""Crop off the panel that an agent draws beside its conversation."""

from __future__ import annotations

from bisect import bisect_right
from functools import lru_cache

from tmux_agents.core.screens.excerpt import Excerpt
from tmux_agents.core.screens.reading import View
from tmux_agents.core.screens.rules import SidebarRules
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.text import width

# Terminals and agents disagree about the width of some emoji.
_SLACK = 4


def main_area(rules: SidebarRules, view: View) -> tuple[Screen, tuple[int, int] | None]:
    """Return the screen and the cursor without the sidebar, unless the sidebar has the focus."""
    screen, cursor = _up_to_edge(rules, Screen(view.screen)), view.cursor
    whole = screen, cursor
    found = Excerpt(screen, 0, screen.text.find("\n") + 1).first_of(rules.match)
    if found is None or not found.end:
        return whole
    if Excerpt.whole(screen).first_of(rules.focused):
        return whole
    border, column = screen.text[found.end - 1], width(screen.text[: found.end - 1])
    if cursor and cursor[0] <= column and view.cursor_visible:
        return whole
    cuts = []
    for line in screen.text.split("\n"):
        index = _border_index(line, border, column)
        if index is None:
            return whole
        # Cut off the border and the space after it.
        cuts.append(index + 2)
    return screen.cropped(cuts), cursor and (cursor[0] - column - 2, cursor[1])


def _up_to_edge(rules: SidebarRules, screen: Screen) -> Screen:
    found = Excerpt.whole(screen).first_of(rules.edge)
    if found is None:
        return screen
    _, length = screen.place(found.end)
    cells = width(screen.text[found.end - length : found.end])
    return screen.trimmed([_fitting(line, cells) for line in screen.text.split("\n")])


@lru_cache(maxsize=1024)
def _fitting(line: str, cells: int) -> int:
    """Return how many of the line's characters fit in this many cells."""
    if line.isascii():
        return cells
    return bisect_right(range(1, len(line) + 1), cells, key=lambda end: width(line[:end]))


def _border_index(line: str, border: str, column: int) -> int | None:
    """Find the border character nearest to `column`. The text may contain that character too."""
    indexes = (index for index, each in enumerate(line[: 2 * column + 1]) if each == border)
    misses = [(abs(width(line[:index]) - column), index) for index in indexes]
    return min(misses)[1] if misses and min(misses)[0] <= _SLACK else None
