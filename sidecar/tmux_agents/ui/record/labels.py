"""Says what a profile must read from a screen that has each label."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.screens.reading import Reading
from tmux_agents.core.states import Composer, State


@dataclass(frozen=True)
class Label:
    # The usual state comes first.
    states: tuple[State, ...]
    composer: Composer | None = None
    ready: bool = False
    # What a message would be typed into, where that does harm.
    at_risk: str | None = None

    def takes_message(self, reading: Reading) -> bool:
        """An agent that has lost its server shows an error, and still takes no message."""
        return self.ready and (reading.state, reading.reason) != (State.ERROR, "disconnected")


LABELS = {
    "idle": Label((State.IDLE, State.PAUSED), Composer.EMPTY, ready=True),
    "error": Label((State.ERROR,), ready=True),
    # A draft can stand under a turn that has failed.
    "draft": Label((State.IDLE, State.ERROR), Composer.DRAFT, at_risk="your draft"),
    "running": Label((State.RUNNING,)),
    "blocked": Label((State.BLOCKED,), at_risk="the dialog"),
    "starting": Label((State.STARTING, State.UNKNOWN)),
    "overlay": Label((State.UNKNOWN,), at_risk="the viewer or search"),
    "exited": Label((State.UNKNOWN,), at_risk="the shell"),
}
