"""A page of text that takes the place of the agents, has a title, and can be scrolled."""

from __future__ import annotations

from collections.abc import Sequence

from rich.text import Text

from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.frame import Line, plain
from tmux_agents.ui.board.mode import Mode
from tmux_agents.ui.monitor.feed import Focus

SCROLL_STEPS = {"Down": 1, "j": 1, "Up": -1, "k": -1, "NPage": 10, "Space": 10, "PPage": -10}


class ScrollingPage(Mode):
    _top = 0

    def focus(self) -> Focus:
        return Focus()

    def scroll(self, down: int) -> None:
        self._top += down

    def _scroll_keys(self) -> Binding:
        def scroll(key: str) -> None:
            self.scroll(SCROLL_STEPS[key])

        return Binding(list(SCROLL_STEPS), "scroll", "", scroll, shown_as="↑↓")

    def _titled(
        self, name: str, lines: Sequence[Text], width: int, height: int, head: Sequence[Text] = ()
    ) -> list[Line]:
        """Lay out the title, the `head` that stays below it, and the lines that show."""
        room = max(1, height - 1 - len(head))
        self._top = top = max(0, min(self._top, len(lines) - room))
        where = f", {top + 1}–{top + room} of {len(lines)} lines" if len(lines) > room else ""
        title = Text.assemble(("─ ", "dim"), (f"{name}{where} ", "bold"), ("─" * width, "dim"))
        return plain([title, *head, *lines[top : top + room]])
