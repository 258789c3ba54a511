"""How long the past is kept."""

from __future__ import annotations

import sqlite3

from tmux_agents.core.message import WAITING

KEPT = 7 * 24 * 3600


def prune(connection: sqlite3.Connection, now: float) -> list[str]:
    """Delete the agents that exited, and the messages that were sent, too long ago.

    Returns the ids of those messages. One that still waits is kept.
    """
    old = "SELECT id FROM messages WHERE created < ? AND status NOT IN (?, ?, ?)"
    values = (now - KEPT, *WAITING)
    with connection:
        connection.execute("BEGIN")
        messages = [message for (message,) in connection.execute(old, values)]
        connection.execute(f"DELETE FROM texts WHERE id IN ({old})", values)
        connection.execute(f"DELETE FROM messages WHERE id IN ({old})", values)
        connection.execute("DELETE FROM agents WHERE exited < ?", (now - KEPT,))
    if messages:
        # The text would otherwise stay in the write-ahead log.
        connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")
    return messages
