"""Reads OpenCode's one database as if each conversation were a file named DATABASE#ID."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from tmux_agents.agents.records import number_at, table_at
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


def query(database: str, statement: str, *values: object) -> list[Any]:
    """Run a query. Return no rows if the database is missing, locked or has another schema."""
    for _ in range(3):
        try:
            with contextlib.closing(_connect(database)) as connection:
                return connection.execute(statement, values).fetchall()
        except (sqlite3.Error, ValueError) as error:
            if "no such" in str(error) or not os.path.exists(database):
                break
            # An OpenCode may be making or removing the index.
            time.sleep(0.005)
    return []


def each_row(database: str, statement: str, *values: object) -> Iterator[Any]:
    """Yield a query's rows one at a time. Raise OSError if the database cannot be read."""
    try:
        with contextlib.closing(_connect(database)) as connection:
            connection.execute("PRAGMA busy_timeout = 1000")
            yield from connection.execute(statement, values)
    except (sqlite3.Error, ValueError) as error:
        raise OSError(f"cannot read {database}: {error}") from error


def _connect(database: str) -> sqlite3.Connection:
    # Even with mode=ro, the first connection locks the database to rebuild its index, and an
    # OpenCode that starts just then ends with "database is locked". With no index, nobody has it
    # open.
    how = "readonly_shm" if os.path.exists(f"{database}-shm") else "immutable"
    return sqlite3.connect(f"{Path(database).as_uri()}?mode=ro&{how}=1", uri=True, timeout=0.005)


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
