"""Reads OpenCode's one database as if each conversation were a file named DATABASE#ID."""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.agents.records import number_at, table_at
from tmux_agents.host.databases import query
from tmux_agents.host.json_lines import SLICE, JsonLines, Record, parse

_PAGE_SIZE = 60
_MESSAGES = """
    SELECT time_created, id, data FROM message
    WHERE session_id = ? AND (time_created, id) > (?, ?) ORDER BY time_created, id LIMIT ?
"""
_BEFORE_THE_TAIL = """
    SELECT time_created, id FROM message
    WHERE session_id = ? ORDER BY time_created DESC, id DESC LIMIT 1 OFFSET ?
"""
# A tool's output can be huge, and is not wanted.
_PARTS = """
    SELECT json_remove(data, '$.state.output', '$.state.metadata', '$.state.attachments', '$.url')
    FROM part WHERE message_id = ? ORDER BY id
"""


def session_of(path: str) -> Record:
    database, _, name = path.rpartition("#")
    keys = ("id", "parent_id", "directory", "title", "version")
    rows = query(database, f"SELECT {', '.join(keys)} FROM session WHERE id = ?", name)
    return dict(zip(keys, rows[0], strict=True)) if rows else {}


class Messages(JsonLines):
    """Reads a conversation's messages and title from the database.

    A final message is returned once. The title and the message being written are returned whenever
    they change. With needles, which only a meter gives, the parts are left out.
    """

    def __init__(self, path: str, offset: int | None = None, needles: Sequence[bytes] = ()) -> None:
        super().__init__(path, offset, needles)
        self._database, _, self._name = path.rpartition("#")
        self._last: list[Record] = []
        skipped = (self._name, _PAGE_SIZE - 1)
        tail = query(self._database, _BEFORE_THE_TAIL, *skipped) if offset is None else []
        self._after = tail[0] if tail else (0, "")

    def read(self, at_most: int = SLICE) -> list[Record]:
        rows = query(self._database, _MESSAGES, self._name, *self._after, _PAGE_SIZE)
        messages = [{**(parse(str(data).encode()) or {}), "id": name} for _, name, data in rows]
        final, changing = [], [{"title": session_of(self.path).get("title")}]
        for index, message in enumerate(messages):
            message["parts"] = [] if self._needles else self._parts(message["id"])
            if not self._is_final(message, messages[index + 1 :]):
                changing.append(message)
                break
            final.append(message)
            self._after = rows[index][:2]
        self.behind = len(final) == _PAGE_SIZE
        self.size = self.offset = self.offset + len(final) * at_most // _PAGE_SIZE
        changed, self._last = [each for each in changing if each not in self._last], changing
        return final + changed

    def _is_final(self, message: Record, later: Sequence[Record]) -> bool:
        # A reply that a crash has cut short is never completed.
        if any(each.get("role") == "assistant" for each in later) or len(later) == _PAGE_SIZE - 1:
            return True
        if message.get("role") == "assistant":
            return bool(number_at(table_at(message, "time"), "completed"))
        return bool(message["parts"] or self._needles)

    def _parts(self, message: str) -> list[Record]:
        rows = query(self._database, _PARTS, message)
        return [part for (data,) in rows if (part := parse(str(data).encode()))]
