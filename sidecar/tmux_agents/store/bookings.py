"""Launches under way, so that a sidecar that dies during one starts no agent twice."""

from __future__ import annotations

import json
from dataclasses import asdict

from tmux_agents.core.origin import Booking
from tmux_agents.store.agents import origin_of
from tmux_agents.store.store import Store


class Bookings:
    def __init__(self, store: Store, server: str) -> None:
        self._store, self._server = store, server
        store.write(("DELETE FROM bookings WHERE server != ?", (server,)))
        self.held = {each.id: each for each in store.read("bookings", "fields", "1", (), _booking)}

    def hold(self, booking: Booking) -> None:
        """One with no pane yet has started nothing, and needs no record."""
        if booking.pane:
            row = (booking.id, self._server, json.dumps(asdict(booking)))
            self._store.write(("INSERT OR REPLACE INTO bookings VALUES (?, ?, ?)", row))
        self.held[booking.id] = booking

    def release(self, booking_id: str) -> None:
        booking = self.held.pop(booking_id, None)
        if booking and booking.pane:
            self._store.write(("DELETE FROM bookings WHERE id = ?", (booking_id,)))

    def at(self, pane: str) -> Booking | None:
        return next((booking for booking in self.held.values() if booking.pane == pane), None)


def _booking(text: str) -> Booking:
    fields = json.loads(text)
    return Booking(**{**fields, "origin": origin_of(fields["origin"])})
