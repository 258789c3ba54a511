"""Asks for a text: an answer to a question, or a message's new wording."""

from __future__ import annotations

from collections.abc import Callable, Sequence

from rich.text import Text

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line, shorten
from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.frame import Line, plain
from tmux_agents.ui.board.key_guard import Care, Press
from tmux_agents.ui.board.mode import Mode
from tmux_agents.ui.board.text_field import TextField
from tmux_agents.ui.terminal.input_decoder import Key, Paste


class TextPrompt(Mode):
    """It stays open until its text has been accepted, so that a failure loses none of it."""

    def __init__(
        self,
        board: Board,
        heading: str,
        submit: Callable[[TextPrompt], object],
        *,
        text: str = "",
        care: Care = Care.NONE,
        verb: str = "send",
    ) -> None:
        self._board, self._heading, self._submit, self._care = board, heading, submit, care
        self._field, self._verb = TextField(text), verb
        self._is_sending = False

    @property
    def text(self) -> str:
        return self._field.text

    def bindings(self) -> Sequence[Binding]:
        obstacle = None if self.text.strip() else "Type the text first, or press Esc."
        obstacle = "It is being sent." if self._is_sending else obstacle
        return (
            Binding(["Enter"], self._verb, "", self._send, self._care, obstacle, essential=True),
            Binding(["C-j"], "new line", "", lambda key: self._field.take(Key(key))),
            Binding(["Escape", "C-c"], "cancel", "", lambda _: self.close(), essential=True),
        )

    def on_other_input(self, event: Key | Paste, press: Press) -> None:
        if not self._is_sending:
            self._field.take(event)

    def prompt(self, width: int, height: int) -> list[Line]:
        heading = Text(shorten(one_line(self._heading), width), "bold cyan")
        return plain([heading, *self._field.lines(width, max(1, height - 1))])

    def close(self) -> None:
        self._board.close(self)

    def fail(self, failure: Failure) -> None:
        self._is_sending = False
        self._board.warn(str(failure))

    def _send(self, _key: str) -> None:
        self._is_sending = True
        self._submit(self)
