"""The lines that the board draws, each with what a click on it means."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from rich.cells import chop_cells
from rich.text import Text

from tmux_agents.core.text import width


class Target(NamedTuple):
    """A part of a line. A click on it presses `key`, or else chooses the row of `item`."""

    key: str | None = None
    # An agent's or a message's id.
    item: str | None = None
    start: int = 0
    end: int = 1 << 30


class Line(NamedTuple):
    text: Text
    targets: Sequence[Target] = ()

    def target_at(self, column: int) -> Target | None:
        return next((each for each in self.targets if each.start <= column < each.end), None)


def plain(texts: Iterable[Text]) -> list[Line]:
    return [Line(text) for text in texts]


def filled(lines: Sequence[Line], height: int) -> list[Line]:
    """Cut or pad the lines to exactly this height."""
    return [*lines, *[Line(Text())] * height][: max(0, height)]


def wrapped(text: str, cells: int) -> list[str]:
    """Break one line, after a space where that wastes little. No character is dropped."""
    cells, lines = max(2, cells), []
    while width(text[: 4 * cells]) > cells or len(text) > 4 * cells:
        head = chop_cells(text[: 4 * cells], cells)[0] or text[0]
        space = head.rfind(" ") + 1
        lines.append(head[:space] if space > len(head) // 2 else head)
        text = text[len(lines[-1]) :]
    return [*lines, text]
