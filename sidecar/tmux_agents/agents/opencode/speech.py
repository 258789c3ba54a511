"""Reads what was said in OpenCode's database."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Sequence

from tmux_agents.agents.opencode.database import session_of
from tmux_agents.agents.records import moment_at, table_at, text_at
from tmux_agents.agents.speech import Labels, Opening, Said, Speech, spoken
from tmux_agents.core.text import as_path
from tmux_agents.host.databases import each_row
from tmux_agents.host.json_lines import LONGEST_LINE, Record
from tmux_agents.host.line_scan import Damage

# Each part becomes a line. It is null if the part or its message is damaged or too long.
_PARTS = """
    SELECT CASE WHEN length(part.data) < ? AND json_valid(part.data) AND json_valid(message.data)
        THEN CAST(json_object(
            'role', json_extract(message.data, '$.role'),
            'is_summary', json_type(message.data, '$.summary') = 'true',
            'at', message.time_created,
            'part', json(part.data)
        ) AS BLOB) END
    FROM message JOIN part ON part.message_id = message.id
    WHERE message.session_id = ?
        AND part.data NOT LIKE '{"type":"tool"%' AND part.data NOT LIKE '{"type":"file"%'
    ORDER BY message.time_created, message.id, part.id
"""


class OpenCodeSpeech(Speech):
    def __init__(self, database: str) -> None:
        self._database = database

    def conversation_id(self, path: str) -> str:
        return path.rpartition("#")[2]

    def opening(self, path: str) -> Opening | None:
        session = session_of(path)
        return Opening(as_path(session["directory"])) if session else None

    def labels(self, home: str, path: str) -> Labels:
        title = text_at(session_of(path), "title") or ""
        return Labels(None if title.startswith("New session - ") else title)

    def unreadable(self, home: str) -> Iterable[str]:
        database = os.path.join(home, "opencode", self._database)
        try:
            list(each_row(database, "SELECT time_updated, parent_id FROM session LIMIT 1"))
        except OSError:
            return [database] if os.path.exists(database) else []
        return []

    def said_in(self, record: Record) -> Said | None:
        part, at = table_at(record, "part"), moment_at(record, "at", 1000)
        if part.get("type") != "text" or part.get("synthetic") or record.get("is_summary"):
            return None
        text = text_at(part, "text") or ""
        return spoken("user" if record.get("role") == "user" else "agent", text, at)

    def lines(self, paths: Sequence[str], damage: Damage) -> Iterator[bytes]:
        for path in paths:
            database, _, name = path.rpartition("#")
            try:
                for (line,) in each_row(database, _PARTS, LONGEST_LINE, name):
                    if line:
                        yield line
                    else:
                        damage.lines[path] += 1
            except OSError:
                damage.files.add(path)
