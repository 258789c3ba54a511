"""Lists every key of the board."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rich.text import Text

from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.frame import Line, plain, wrapped
from tmux_agents.ui.board.mode import Mode
from tmux_agents.ui.monitor.feed import Focus

SCROLL_STEPS = {"Down": 1, "j": 1, "Up": -1, "k": -1, "NPage": 10, "Space": 10, "PPage": -10}
_KEY_WIDTH = 7


class HelpPage(Mode):
    def __init__(self, board: Board, listed: Callable[[], Sequence[Binding]]) -> None:
        self._board, self._listed = board, listed
        self._top = 0

    def bindings(self) -> Sequence[Binding]:
        return (
            Binding(
                list(SCROLL_STEPS),
                "scroll",
                "",
                lambda k: self.scroll(SCROLL_STEPS[k]),
                shown_as="↑↓",
            ),
            Binding(["Escape", "?", "q", "C-c"], "back", "", lambda _: self._board.close(self)),
        )

    def page(self, width: int, height: int) -> list[Line]:
        lines = [
            Text.assemble((f" {'' if number else each.name:<{_KEY_WIDTH - 1}} ", "bold"), part)
            for each in self._listed()
            if each.help
            for number, part in enumerate(wrapped(each.help, width - _KEY_WIDTH - 1))
        ]
        room = max(1, height - 1)
        self._top = top = max(0, min(self._top, len(lines) - room))
        where = f", {top + 1}–{top + room} of {len(lines)} lines" if len(lines) > room else ""
        title = Text.assemble(("─ ", "dim"), (f"Keys{where} ", "bold"), ("─" * width, "dim"))
        return plain([title, *lines[top : top + room]])

    def focus(self) -> Focus:
        return Focus()

    def scroll(self, down: int) -> None:
        self._top += down
