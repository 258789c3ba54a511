"""Asks the user to confirm an action. Any key but one of its choices says no."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import NamedTuple

from rich.text import Text

from tmux_agents.core.text import one_line
from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.board import Board
from tmux_agents.ui.board.frame import Line, plain, wrapped
from tmux_agents.ui.board.key_guard import Care, Press
from tmux_agents.ui.board.mode import Mode
from tmux_agents.ui.terminal.input_decoder import Key, Paste


class Choice(NamedTuple):
    key: str
    label: str
    run: Callable[[], object]
    care: Care = Care.DRAWN


class Question(Mode):
    def __init__(self, board: Board, text: str, *choices: Choice) -> None:
        self._board, self._text = board, text
        self._choices = {choice.key: choice for choice in choices}

    @property
    def text(self) -> str:
        return self._text

    def bindings(self) -> Sequence[Binding]:
        choices = self._choices.values()
        return (
            *(Binding([each.key], each.label, "", self._pick, each.care) for each in choices),
            Binding(["n"], "cancel", "", self._cancel, essential=True),
        )

    def on_other_input(self, event: Key | Paste, press: Press) -> None:
        self._cancel(press.key)

    def prompt(self, width: int, height: int) -> list[Line]:
        return plain(
            Text(part, "bold cyan") for part in wrapped(one_line(self.text), width)[:height]
        )

    def _cancel(self, key: str) -> None:
        """The first letter of a sentence may have opened the question, and this is its second."""
        now = time.monotonic()
        self._board.guard.note_ignored(Press(key, now, now))
        self._board.close(self)

    def _pick(self, key: str) -> None:
        self._board.close(self)
        self._choices[key].run()
