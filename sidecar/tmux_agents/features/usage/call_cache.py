"""Keeps the calls of each record in SQLite, so that only a record that has changed is read again.

It holds counts, ids, models and directories, and nothing that anyone said. Deleting it changes no
result. It also sorts the calls by time, which a long history is too large to do in memory.
"""

from __future__ import annotations

import contextlib
import os
import sqlite3
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from tmux_agents.features.usage.file_calls import Batch, FileCalls
from tmux_agents.host.private_files import touch_private

# Other scans hold the lock for milliseconds. Ctrl-C cannot end the wait for one that is suspended.
_PATIENCE = 5
_ADD_FILE = "INSERT INTO files VALUES (NULL, ?, ?, ?, ?, ?)"
_SCHEMA = """
    PRAGMA journal_mode = WAL;
    PRAGMA synchronous = NORMAL;
    CREATE TABLE IF NOT EXISTS files (
        id INTEGER PRIMARY KEY,
        name BLOB NOT NULL UNIQUE,
        folder TEXT NOT NULL,
        stamp TEXT NOT NULL,
        unread INTEGER NOT NULL,
        is_cut INTEGER NOT NULL
    );
    CREATE TABLE IF NOT EXISTS batches (file INTEGER, start INTEGER, setting TEXT, calls BLOB);
    CREATE INDEX IF NOT EXISTS batches_by_file ON batches (file);
    CREATE INDEX IF NOT EXISTS batches_by_start ON batches (start);
"""


class CachedFile(NamedTuple):
    path: str
    # The kind and the config folder that it was found for.
    folder: str
    # This changes when the file does, or the code that reads it.
    stamp: str


class CallCache:
    def __init__(self, path: str) -> None:
        """With an empty path, SQLite makes a temporary file that only this connection has."""
        if path:
            touch_private(path)
        self._database = sqlite3.connect(path, timeout=_PATIENCE, isolation_level=None)
        try:
            self._database.executescript(_SCHEMA)
        except sqlite3.Error:
            self.close()
            raise

    def close(self) -> None:
        self._database.close()

    def files(self) -> Iterator[CachedFile]:
        for name, folder, stamp in self._database.execute("SELECT name, folder, stamp FROM files"):
            yield CachedFile(os.fsdecode(name), folder, stamp)

    def save(self, files: Iterable[tuple[CachedFile, FileCalls]]) -> None:
        with self._locked():
            for (path, *about), calls in files:
                self._delete(path)
                values = (os.fsencode(path), *about, calls.unread, calls.is_cut)
                added = self._database.execute(_ADD_FILE, values)
                rows = ((added.lastrowid, *batch) for batch in calls.batches)
                self._database.executemany("INSERT INTO batches VALUES (?, ?, ?, ?)", rows)

    def forget(self, paths: Iterable[str]) -> None:
        with self._locked():
            for path in paths:
                self._delete(path)

    def damage(self) -> Iterator[tuple[str, int, bool]]:
        """Yield each file that has unread records, their number, and whether its end is cut."""
        statement = "SELECT name, unread, is_cut FROM files WHERE unread OR is_cut ORDER BY name"
        for name, unread, is_cut in self._database.execute(statement):
            yield os.fsdecode(name), unread, bool(is_cut)

    def batches(self, since: float) -> Iterator[tuple[str, Batch]]:
        """Yield each batch that starts at this time or later, in order, with its file's path."""
        statement = """
            SELECT name, start, setting, calls FROM batches JOIN files ON file = id
            WHERE start >= ? ORDER BY start, name
        """
        for name, *batch in self._database.execute(statement, (since,)):
            yield os.fsdecode(name), Batch(*batch)

    @contextlib.contextmanager
    def _locked(self) -> Iterator[None]:
        self._database.execute("BEGIN IMMEDIATE")
        with self._database:
            yield

    def _delete(self, path: str) -> None:
        name = (os.fsencode(path),)
        its_batches = "DELETE FROM batches WHERE file = (SELECT id FROM files WHERE name = ?)"
        self._database.execute(its_batches, name)
        self._database.execute("DELETE FROM files WHERE name = ?", name)
