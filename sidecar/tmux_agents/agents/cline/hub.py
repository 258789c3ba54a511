"""Asks the events of Cline's hub, its shared daemon, which conversation a process has open."""

from __future__ import annotations

import os

from tmux_agents.agents.records import ProcessStart
from tmux_agents.host.databases import each_row, query

_NEWEST = "SELECT max(sequence) FROM hub_events"
_EVENTS = """
    SELECT event, session_id, json_extract(envelope_json, '$.payload.metadata.pid'),
        coalesce(
            json_extract(envelope_json, '$.payload.clientId'),
            json_extract(envelope_json, '$.payload.session.participants[#-1].clientId')
        )
    FROM hub_events
    WHERE sequence > ? AND sequence <= ? AND created_at >= ? AND event IN (
        'hub.client.registered', 'session.created', 'session.attached', 'run.started',
        'session.detached'
    ) AND json_valid(envelope_json)
    ORDER BY sequence
"""


class HubClient:
    """Follows one process, which tells the hub its pid when it connects."""

    def __init__(self, home: str, launch: ProcessStart) -> None:
        self._database = os.path.join(home, "data", "db", "hub-events-hub-production.db")
        self._launch = launch
        self._read_up_to = 0
        self._ids: set[object] = set()
        # Whether it has ever had a conversation in the hub, and the one that it has now.
        self.is_used = False
        self.conversation: str | None = None

    @property
    def journal(self) -> str:
        """The file that changes with each of the hub's events."""
        return f"{self._database}-wal"

    def read(self) -> None:
        newest = next((row[0] for row in query(self._database, _NEWEST)), None)
        if not isinstance(newest, int) or newest == self._read_up_to:
            return
        # A process's start time is rounded.
        since = (self._launch.started - 1) * 1000
        after = self._read_up_to if self._read_up_to < newest else 0
        try:
            events = list(each_row(self._database, _EVENTS, after, newest, since))
        except OSError:
            return
        self._read_up_to = newest
        for event, conversation, pid, client in events:
            if event == "hub.client.registered":
                self._ids |= {client} if client and pid == self._launch.pid else set()
            elif event == "session.detached":
                if conversation == self.conversation and client in self._ids:
                    self.conversation = None
            elif client in self._ids and isinstance(conversation, str):
                self.is_used, self.conversation = True, conversation
