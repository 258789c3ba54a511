"""Lists every key of the board."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rich.text import Text

from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.frame import Line, wrapped
from tmux_agents.ui.board.scrolling_page import ScrollingPage

_KEY_WIDTH = 7


class HelpPage(ScrollingPage):
    def __init__(self, board: Board, listed: Callable[[], Sequence[Binding]]) -> None:
        self._board, self._listed = board, listed

    def bindings(self) -> Sequence[Binding]:
        return (
            self._scroll_keys(),
            Binding(["Escape", "?", "q", "C-c"], "back", "", lambda _: self._board.close(self)),
        )

    def page(self, width: int, height: int) -> list[Line]:
        lines = [
            Text.assemble((f" {'' if number else each.name:<{_KEY_WIDTH - 1}} ", "bold"), part)
            for each in self._listed()
            if each.help
            for number, part in enumerate(wrapped(each.help, width - _KEY_WIDTH - 1))
        ]
        return self._titled("Keys", lines, width, height)
