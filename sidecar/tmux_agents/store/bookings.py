"""Launches under way, so that a sidecar that dies during one starts no agent twice."""

from __future__ import annotations

import json
import sqlite3
from dataclasses import asdict

from tmux_agents.core.origin import Booking
from tmux_agents.store.agents import origin_of


class Bookings:
    def __init__(self, connection: sqlite3.Connection, server: str) -> None:
        self._connection, self._server = connection, server
        connection.execute("DELETE FROM bookings WHERE server != ?", (server,))
        rows = (
            json.loads(fields) for (fields,) in connection.execute("SELECT fields FROM bookings")
        )
        self.held = {
            row["id"]: Booking(**{**row, "origin": origin_of(row["origin"])}) for row in rows
        }

    def hold(self, booking: Booking) -> None:
        """One with no pane yet has started nothing, and needs no record."""
        if booking.pane:
            row = (booking.id, self._server, json.dumps(asdict(booking)))
            self._connection.execute("INSERT OR REPLACE INTO bookings VALUES (?, ?, ?)", row)
        self.held[booking.id] = booking

    def release(self, booking_id: str) -> None:
        booking = self.held.pop(booking_id, None)
        if booking and booking.pane:
            self._connection.execute("DELETE FROM bookings WHERE id = ?", (booking_id,))

    def at(self, pane: str) -> Booking | None:
        return next((booking for booking in self.held.values() if booking.pane == pane), None)
