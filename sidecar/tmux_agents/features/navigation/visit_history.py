"""Moving a client to the agents that need the user, and back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from tmux_agents.core.layout import Client


@dataclass
class _History:
    origin: str
    visited: list[str] = field(default_factory=list)


class VisitHistory:
    """Each client's round of visits. It starts afresh when the user moves on by themselves."""

    def __init__(self) -> None:
        self._histories: dict[str, _History] = {}

    def next_stop(self, client: Client, needy: Sequence[str]) -> str | None:
        """Choose the next pane of `needy`, or else the one where the round began, or None."""
        history = self._histories.pop(client.name, None)
        if history is None or history.visited[-1] != client.pane:
            history = _History(client.pane)
        for pane in needy:
            if pane != history.origin and pane not in history.visited:
                history.visited.append(pane)
                self._histories[client.name] = history
                return pane
        return history.origin if history.visited else None

    def arrive_at(self, client: Client, pane: str) -> None:
        """Name the pane that was opened for the last stop, which had none."""
        if history := self._histories.get(client.name):
            history.visited[-1] = pane
