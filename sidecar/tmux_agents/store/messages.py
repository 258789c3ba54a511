"""Messages, in the order in which they were sent."""

from __future__ import annotations

import json
import sqlite3
from collections.abc import Sequence

from tmux_agents.core.message import Message, Progress


class MessageRows:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    def add(self, message: Message, text: str) -> None:
        """A message that is added again goes to the end of the line."""
        with self._connection as store:
            store.execute("BEGIN")
            store.execute("INSERT OR REPLACE INTO texts VALUES (?, ?)", (message.id, text))
            store.execute(
                "INSERT OR REPLACE INTO messages (id, status, created, fields) VALUES (?, ?, ?, ?)",
                (message.id, message.status, message.created, json.dumps(vars(message))),
            )

    def update(self, message: Message) -> None:
        self._connection.execute(
            "UPDATE messages SET status = ?, fields = ? WHERE id = ?",
            (message.status, json.dumps(vars(message)), message.id),
        )

    def get(self, message_id: str) -> Message | None:
        return next(iter(self._select("id = ?", [message_id])), None)

    def having(self, statuses: Sequence[Progress] = tuple(Progress)) -> list[Message]:
        return self._select(f"status IN ({', '.join('?' * len(statuses))})", statuses)

    def since(self, moment: float) -> list[Message]:
        return self._select("created >= ?", [moment])

    def text(self, message_id: str) -> str:
        query = "SELECT text FROM texts WHERE id = ?"
        return str(self._connection.execute(query, (message_id,)).fetchone()[0])

    def _select(self, condition: str, values: Sequence[object]) -> list[Message]:
        query = f"SELECT fields FROM messages WHERE {condition} ORDER BY place"
        rows = (json.loads(fields) for (fields,) in self._connection.execute(query, values))
        return [Message(**{**row, "status": Progress(row["status"])}) for row in rows]
