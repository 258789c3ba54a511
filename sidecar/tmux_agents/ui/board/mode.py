"""A part of the board that takes over the keys for a while, such as a question or the outbox."""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.ui.board.binding import Binding
from tmux_agents.ui.board.frame import Line
from tmux_agents.ui.board.key_guard import Press, Subject
from tmux_agents.ui.monitor.feed import Focus
from tmux_agents.ui.terminal.input_decoder import Key, Paste


class Mode:
    """A subclass overrides what it needs."""

    # Whether its letters are ignored in the middle of typing, as the board's own are.
    ignores_sentences = False

    def bindings(self) -> Sequence[Binding]:
        return ()

    def on_other_input(self, event: Key | Paste, press: Press) -> None:
        """Take a paste, or a key that none of `bindings` has."""

    def page(self, width: int, height: int) -> list[Line] | None:
        """Lay out what shows in place of the agents. With None, they stay."""
        return None

    def prompt(self, width: int, height: int) -> list[Line]:
        """Lay out what shows just above the footer, in at most `height` lines."""
        return []

    def focus(self) -> Focus | None:
        """Say what the sidecar must send for `page`. With None, the view decides."""
        return None

    def subject(self, chosen: Subject) -> Subject:
        """Return what its keys act on, given the chosen agent and its dialog."""
        return chosen

    def on_update(self) -> None:
        """The agents or their messages have changed."""

    def choose(self, item: str) -> None:
        """One of its rows was clicked."""

    def scroll(self, down: int) -> None:
        """The wheel was turned."""
