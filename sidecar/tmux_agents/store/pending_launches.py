"""Stores the launches under way, so that no agent is started twice if the sidecar dies."""

from __future__ import annotations

import json
from dataclasses import asdict

from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.core.origin import PendingLaunch
from tmux_agents.store.agent_rows import origin_of
from tmux_agents.store.store import Store


class PendingLaunches:
    def __init__(self, store: Store, server: str) -> None:
        self._store, self._server = store, server
        store.write(("DELETE FROM bookings WHERE server != ?", (server,)))
        self.held = {
            each.id: each for each in store.read("bookings", "fields", "1", (), _pending_launch)
        }

    def hold(self, pending: PendingLaunch) -> None:
        """Track a launch. It is stored only once it has a pane, as nothing starts before that."""
        if pending.pane:
            row = (pending.id, self._server, json.dumps(asdict(pending)))
            self._store.write(("INSERT OR REPLACE INTO bookings VALUES (?, ?, ?)", row))
        self.held[pending.id] = pending

    def release(self, launch_id: str) -> None:
        pending = self.held.pop(launch_id, None)
        if pending and pending.pane:
            self._store.write(("DELETE FROM bookings WHERE id = ?", (launch_id,)))

    def at(self, pane: str) -> PendingLaunch | None:
        return next((pending for pending in self.held.values() if pending.pane == pane), None)


def _pending_launch(text: str) -> PendingLaunch:
    fields = json.loads(text)
    return from_known_fields(PendingLaunch, fields, origin=origin_of(fields["origin"]))
