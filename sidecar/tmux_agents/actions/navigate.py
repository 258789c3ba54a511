"""Moving a client to the agents that need the user, and back."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field

from tmux_agents.core.layout import Client
from tmux_agents.host.tmux import Tmux


def go_to(tmux: Tmux, client: str, pane: str) -> None:
    tmux.run("switch-client", "-c", client, "-t", pane)


@dataclass
class _Tour:
    origin: str
    visited: list[str] = field(default_factory=list)


class Tours:
    """Each client's round of visits. It starts afresh when the user moves on by themselves."""

    def __init__(self) -> None:
        self._tours: dict[str, _Tour] = {}

    def next_stop(self, client: Client, needy: Sequence[str]) -> str | None:
        """The pane to show next: one of `needy`, else where the round began, else None."""
        tour = self._tours.pop(client.name, None)
        if tour is None or tour.visited[-1] != client.pane:
            tour = _Tour(client.pane)
        for pane in needy:
            if pane != tour.origin and pane not in tour.visited:
                tour.visited.append(pane)
                self._tours[client.name] = tour
                return pane
        return tour.origin if tour.visited else None
