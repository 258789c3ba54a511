"""What ends when the user goes there: attention flags, and `unseen`."""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.core.layout import Client, Pane
from tmux_agents.watcher.claims import Claims
from tmux_agents.watcher.events import Events
from tmux_agents.watcher.roster import Roster


def is_watched(pane: Pane, clients: Sequence[Client], now: float) -> bool:
    return any(client.is_present(now) and client.shows(pane) for client in clients)


class Visits:
    def __init__(self, roster: Roster, claims: Claims, events: Events) -> None:
        self._roster, self._claims, self._events = roster, claims, events
        # The panes and sessions whose flags have been announced.
        self.flagged: set[str] = set()

    def notice(self, clients: Sequence[Client], now: float) -> None:
        claims = self._claims
        for client in clients:
            if client.is_present(now):
                for holder in claims.flagged & {client.pane, client.session}:
                    claims.lower_flag(holder)
        for holder in sorted(claims.flagged ^ self.flagged):
            place = {"pane" if holder[0] == "%" else "session": holder}
            self._events.emit("attention", **place, raised=holder in claims.flagged)
        self.flagged = set(claims.flagged)
        for agent in self._roster:
            seen = agent.unseen and is_watched(agent.pane, clients, now)
            attention = agent.pane.id in self.flagged
            if seen or attention != agent.attention:
                agent.unseen, agent.attention = agent.unseen and not seen, attention
                self._roster.update(agent)
