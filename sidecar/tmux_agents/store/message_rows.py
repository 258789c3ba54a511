"""Stores messages in the order in which they were sent."""

from __future__ import annotations

import json
import time
from collections.abc import Sequence

from tmux_agents.core.clock_changes import is_ahead
from tmux_agents.core.errors import Failure
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.core.message import WAITING, Message, MessageStatus, Predecessor, Retry
from tmux_agents.store.history import KEPT
from tmux_agents.store.store import Store

OVER = (MessageStatus.DELIVERED, MessageStatus.CANCELLED)
_DAY = 24 * 3600
_IS_RETRY = """instr(fields, '"retry": {')"""


class MessageRows:
    def __init__(self, store: Store) -> None:
        self.store = store
        for message in self.having(WAITING):
            self._pin(message, "messages", "texts")

    def add(self, message: Message, text: str) -> None:
        """Store a message. A message that is added again goes to the end of the queue."""
        insert = "INSERT OR REPLACE INTO messages (id, status, created, fields) VALUES (?, ?, ?, ?)"
        self.store.write(
            ("INSERT OR REPLACE INTO texts VALUES (?, ?)", (message.id, text)),
            (insert, (message.id, message.status, message.created, _fields(message))),
            durable=True,
        )
        self._pin(message, "messages", "texts")

    def update(self, message: Message, *, durable: bool = False) -> None:
        """Save a message's changes, and keep it for at least another day to show its outcome."""
        row = (message.status, _fields(message), time.time() - KEPT + _DAY, message.id)
        changes = "status = ?, fields = ?, created = max(created, ?)"
        self.store.write((f"UPDATE messages SET {changes} WHERE id = ?", row), durable=durable)
        self._pin(message, "messages")
        if message.status not in WAITING:
            self._pin(message, "texts")

    def replace_text(self, message: Message, text: str) -> None:
        """Store a message's new text and its fields together. It keeps its place in the queue."""
        self.store.write(
            ("INSERT OR REPLACE INTO texts VALUES (?, ?)", (message.id, text)),
            ("UPDATE messages SET fields = ? WHERE id = ?", (_fields(message), message.id)),
            durable=True,
        )
        self._pin(message, "messages", "texts")

    def get(self, message_id: str) -> Message | None:
        return next(iter(self._select("id = ?", [message_id])), None)

    def having(self, statuses: Sequence[MessageStatus] = tuple(MessageStatus)) -> list[Message]:
        return self._select(_status_in(statuses), statuses)

    def count(self, statuses: Sequence[MessageStatus]) -> int:
        return self.store.count("messages", _status_in(statuses), statuses)

    def open_and_latest(self, latest: int) -> list[Message]:
        """Return the messages that are not over, and the `latest` that are."""
        others = [status for status in MessageStatus if status not in OVER]
        # The `+` keeps SQLite from going through the index of statuses, and sorting them all.
        last = f"SELECT place FROM messages WHERE +{_status_in(OVER)} ORDER BY place DESC LIMIT ?"
        places = f"SELECT place FROM messages WHERE {_status_in(others)}"
        wanted = f"place IN ({places} UNION ALL SELECT * FROM ({last}))"
        return self._select(wanted, [*others, *OVER, latest])

    def to_agent(self, agent_id: str, latest: int) -> list[Message]:
        """Return an agent's messages that are not over, and the `latest` that are."""
        to_it, field = "instr(fields, ?)", f'"agent": {json.dumps(agent_id)}'
        over = f"SELECT place FROM messages WHERE +{_status_in(OVER)} AND {to_it}"
        last = f"place IN ({over} ORDER BY place DESC LIMIT ?)"
        wanted = f"{to_it} AND (NOT {_status_in(OVER)} OR {last})"
        return self._select(wanted, [field, *OVER, *OVER, field, latest])

    def latest_from_people(self, count: int) -> list[Message]:
        by_person = f"""instr(fields, '"sender_id": null') AND NOT {_IS_RETRY}"""
        last = f"SELECT place FROM messages WHERE {by_person} ORDER BY place DESC LIMIT ?"
        return self._select(f"place IN ({last})", [count])

    def retries(self) -> list[Message]:
        return self._select(_IS_RETRY, [])

    def since(self, moment: float) -> list[Message]:
        found, now = self._select("created >= ?", [moment]), time.time()
        return [message for message in found if not is_ahead(message.created, now)]

    def text(self, message_id: str) -> str:
        for text in self.store.read("texts", "text", "id = ?", [message_id], str):
            return text
        raise Failure("not_found", f"the text of message {message_id} was in a damaged store")

    def has_text(self, message_id: str) -> bool:
        return bool(self.store.read("texts", "length(text)", "id = ?", [message_id], int))

    def _pin(self, message: Message, *tables: str) -> None:
        for table in tables:
            self.store.pin(table, message.id, wanted=message.status in WAITING)

    def _select(self, condition: str, values: Sequence[object]) -> list[Message]:
        ordered = f"{condition} ORDER BY place"
        return self.store.read("messages", "fields", ordered, values, _message)


def _status_in(statuses: Sequence[MessageStatus]) -> str:
    return f"status IN ({', '.join('?' * len(statuses))})"


def _fields(message: Message) -> str:
    return json.dumps(message, default=vars)


def _message(text: str) -> Message:
    fields = json.loads(text)
    after = fields.get("after", ())
    return from_known_fields(
        Message,
        fields,
        status=MessageStatus(fields["status"]),
        after=tuple(
            from_known_fields(Predecessor, each, lost=tuple(each["lost"])) for each in after
        ),
        retry=from_known_fields(Retry, fields["retry"]) if fields.get("retry") else None,
    )
