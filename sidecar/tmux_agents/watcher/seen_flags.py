"""Lowering attention flags and `unseen` when the user goes to their pane or session."""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.core.layout import Client, Pane
from tmux_agents.watcher.events import AttentionChange, Events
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
            change = AttentionChange(holder, raised=holder in reports.flagged)
            self._events.attention_changed.announce(change)
        self.flagged = set(reports.flagged)
        for agent in self._roster:
            seen = agent.unseen and is_watched(agent.pane, clients, now)
            attention = agent.pane.id in self.flagged
            if seen:
                agent.mark_seen()
            if seen or attention != agent.attention:
                agent.set_attention(raised=attention)
                self._roster.update(agent)
