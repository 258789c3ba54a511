"""Reads token counts from OpenCode's messages."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec

from tmux_agents.agents.metering import (
    UNKNOWN_CALL,
    Calls,
    CallSetting,
    Count,
    Fields,
    Meter,
    Metering,
    ModelCall,
    RecordFile,
    Subagent,
    files_under,
)
from tmux_agents.agents.opencode.database import session_of
from tmux_agents.agents.opencode.message_format import ending_of
from tmux_agents.agents.records import moment_at, table_at, text_at
from tmux_agents.core.text import headline
from tmux_agents.host.databases import each_row, query
from tmux_agents.host.json_lines import Record, parse

# About this many bytes of a file take as long to read as one message.
_MESSAGE_SIZE = 20_000
_ALL_SESSIONS = """
    SELECT session_id, count(*), max(CAST(time_updated AS INTEGER))
    FROM message GROUP BY session_id
"""
_MESSAGES = "SELECT id, data FROM message WHERE session_id = ? ORDER BY time_created"
_HAS_EVENTS = "SELECT 1 FROM sqlite_master WHERE name = 'event'"
# `/undo` deletes messages, but the log of events keeps each version of them.
_REMOVED = """
    SELECT json_extract(data, '$.info.id') AS message, json_extract(data, '$.info') FROM event
    WHERE aggregate_id = ?1 AND type GLOB 'message.updated*' AND json_valid(data)
    AND message IN (
        SELECT json_extract(data, '$.messageID') FROM event
        WHERE aggregate_id = ?1 AND type GLOB 'message.removed*' AND json_valid(data)
    )
"""
_DESCENDANTS = """
    WITH RECURSIVE family(id) AS (
        SELECT id FROM session WHERE parent_id = ?
        UNION SELECT session.id FROM session JOIN family ON session.parent_id = family.id
    ) SELECT id FROM family
"""


class OpenCodeMetering(Metering):
    def meter(self, path: str) -> _Meter:
        return _Meter(session_of(path))

    def files(self, home: str) -> Iterator[RecordFile]:
        """List each conversation as a file. Other release channels have databases of their own."""
        for database in files_under(home, "opencode/opencode*.db"):
            try:
                rows = list(each_row(database.path, _ALL_SESSIONS))
            except OSError:
                yield database
                continue
            for name, messages, updated in rows:
                size, modified = messages * _MESSAGE_SIZE, (updated or 0) / 1000
                yield RecordFile(f"{database.path}#{name}", size, modified)

    def stored_records(self, path: str) -> Iterator[Record]:
        database, _, name = path.rpartition("#")
        has_events = list(each_row(database, _HAS_EVENTS))
        for statement in (_MESSAGES, _REMOVED) if has_events else (_MESSAGES,):
            for message, data in each_row(database, statement, name):
                yield {**(parse(str(data).encode()) or {}), "id": message}

    def relatives(self, home: str, record: str, *, again: bool) -> Iterator[str | None]:
        database, _, name = record.rpartition("#")
        return (f"{database}#{child}" for (child,) in query(database, _DESCENDANTS, name))


class _Cache(Fields):
    read: Count = 0
    write: Count = 0


class _Counts(Fields):
    # This leaves out what was read from the cache, and what was written to it.
    input: Count
    output: Count
    reasoning: Count = 0
    cache: _Cache | None = None


class _Times(Fields):
    created: Count = 0


class _Line(Fields):
    id: str | None = None
    role: str | None = None
    agent: str | None = None
    model: str | None = msgspec.field(name="modelID", default=None)
    provider: str | None = msgspec.field(name="providerID", default=None)
    time: _Times | None = None
    tokens: _Counts | None = None


class _Meter(Meter[_Line]):
    line_type = _Line
    needles = (b'"tokens"',)

    def __init__(self, session: Record) -> None:
        name = headline(text_at(session, "title") or "") or "subagent"
        self.subagent = Subagent(name) if session.get("parent_id") else None
        self._cwd = text_at(session, "directory")

    def read(self, line: _Line) -> Calls:
        if line.role == "user" or line.id is None:
            return ()
        if line.role != "assistant" or (counts := line.tokens) is None:
            return UNKNOWN_CALL
        self.setting = CallSetting(line.model, line.provider, None, self._cwd)
        at, cache = line.time.created / 1000 if line.time else 0, counts.cache or _Cache()
        # A fork copies the messages under new ids, with their times.
        key = line.id if self.subagent else f"{at} {line.agent} {line.model}"
        given, made = counts.input + cache.read + cache.write, counts.output + counts.reasoning
        return [ModelCall(at, key, given, cache.read, made, cache.write)]

    def follow(self, subagent: Subagent, record: Record) -> None:
        if record.get("role") == "assistant":
            subagent.state = str(ending_of(record) or "running")
            subagent.active_at = moment_at(table_at(record, "time"), "created", 1000)
