"""What ends when the user goes there: attention flags, and `unseen`."""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.core.layout import Client, Pane
from tmux_agents.watcher.events import Events
from tmux_agents.watcher.external_reports import ExternalReports
from tmux_agents.watcher.roster import Roster


def is_watched(pane: Pane, clients: Sequence[Client], now: float) -> bool:
    return any(client.is_present(now) and client.shows(pane) for client in clients)


class SeenFlags:
    def __init__(self, roster: Roster, reports: ExternalReports, events: Events) -> None:
        self._roster, self._reports, self._events = roster, reports, events
        # The panes and sessions whose flags have been announced.
        self.flagged: set[str] = set()

    def notice(self, clients: Sequence[Client], now: float) -> None:
        reports = self._reports
        for client in clients:
            if client.is_present(now):
                for holder in reports.flagged & {client.pane, client.session}:
                    reports.lower_flag(holder)
        for holder in sorted(reports.flagged ^ self.flagged):
            place = {"pane" if holder[0] == "%" else "session": holder}
            self._events.emit("attention", **place, raised=holder in reports.flagged)
        self.flagged = set(reports.flagged)
        for agent in self._roster:
            seen = agent.unseen and is_watched(agent.pane, clients, now)
            attention = agent.pane.id in self.flagged
            if seen or attention != agent.attention:
                agent.unseen, agent.attention = agent.unseen and not seen, attention
                self._roster.update(agent)
