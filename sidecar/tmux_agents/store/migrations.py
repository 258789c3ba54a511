"""Opens the store's file, and migrates an older one to the current schema."""

from __future__ import annotations

import contextlib
import os
import re
import sqlite3
from pathlib import Path

from tmux_agents.core.errors import Failure
from tmux_agents.host.private_files import touch_private

# Entry N takes a store from version N to N + 1. A released entry never changes.
MIGRATIONS = (
    """
    CREATE TABLE agents (
        id TEXT PRIMARY KEY,
        server TEXT NOT NULL,
        live INTEGER NOT NULL,
        exited REAL,
        born INTEGER NOT NULL,
        info TEXT NOT NULL,
        memory TEXT NOT NULL,
        origin TEXT NOT NULL
    );
    CREATE INDEX live_agents ON agents (live);
    CREATE TABLE bookings (id TEXT PRIMARY KEY, server TEXT NOT NULL, fields TEXT NOT NULL);
    CREATE TABLE messages (
        place INTEGER PRIMARY KEY AUTOINCREMENT,
        id TEXT NOT NULL UNIQUE,
        status TEXT NOT NULL,
        created REAL NOT NULL,
        fields TEXT NOT NULL
    );
    CREATE INDEX messages_by_status ON messages (status);
    CREATE INDEX messages_by_time ON messages (created);
    CREATE TABLE texts (id TEXT PRIMARY KEY, text TEXT NOT NULL);
    """,
    # The tables stay as they are, but rows have new keys. A release that reads only format 1 takes
    # an unknown key for damage, so it must refuse this store. Later releases ignore such keys.
    "",
    # A message can be for an agent on another host. An earlier release would mark it as failed,
    # although that host may deliver it.
    "",
)
VERSION = len(MIGRATIONS)
TABLES = ("agents", "bookings", "messages", "texts")

_UNAVAILABLE = re.compile("lock|full|readonly|I/O|unable to open")


def open_file(path: str, patience: float = 0.0) -> sqlite3.Connection:
    """Open the store, waiting up to `patience` seconds for a lock.

    A store from a newer release is refused and left untouched.
    """
    found = _version(path, patience)
    if found > VERSION:
        raise Failure(
            "version_mismatch",
            f"{path} is from a newer tmux-agents (format {found}; this one reads up to "
            f"{VERSION}) and was left as it is; update the plugin",
        )
    touch_private(path)
    return _connect(path, found, patience)


def open_memory() -> sqlite3.Connection:
    return _connect(":memory:", 0, 0)


def is_damage(error: sqlite3.Error) -> bool:
    """Return whether the error means damage, and not a full, read-only or locked file.

    This reads the message, because Python 3.10 gives no error code.
    """
    return not (isinstance(error, sqlite3.OperationalError) and _UNAVAILABLE.search(str(error)))


def _connect(path: str, found: int, patience: float) -> sqlite3.Connection:
    connection = sqlite3.connect(path, timeout=patience, isolation_level=None)
    try:
        # With a write-ahead log, a commit survives our death without waiting for the disk.
        connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
        connection.execute("PRAGMA secure_delete = ON")
        # In KiB. By default the cache grows with the history, to 2 MB.
        connection.execute("PRAGMA cache_size = -128")
        for version, steps in enumerate(MIGRATIONS[found:], found + 1):
            connection.executescript(f"BEGIN; {steps} PRAGMA user_version = {version}; COMMIT;")
        # No part of the format, since any release can use a store with or without it.
        connection.execute("CREATE INDEX IF NOT EXISTS agents_by_exit ON agents (exited)")
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def _version(path: str, patience: float) -> int:
    if not os.path.exists(path):
        return 0
    read_only = sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True, timeout=patience)
    with contextlib.closing(read_only):
        return int(read_only.execute("PRAGMA user_version").fetchone()[0])
