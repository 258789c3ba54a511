"""Opening the store, and bringing an older one up to date."""

from __future__ import annotations

import contextlib
import logging
import os
import sqlite3
import time
from pathlib import Path

from tmux_agents.core.errors import Failure

log = logging.getLogger(__name__)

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
)
VERSION = len(MIGRATIONS)


def open_store(path: str) -> sqlite3.Connection:
    """A damaged store is kept beside a new one. A newer release's is refused, untouched."""
    try:
        return _open(path)
    except sqlite3.OperationalError as error:
        raise Failure("internal", f"cannot open {path}: {error}") from error
    except sqlite3.DatabaseError as error:
        aside = f"{path}.damaged-{int(time.time())}"
        log.warning("%s: %s; kept as %s", path, error, aside)
        for suffix in ("", "-wal", "-shm"):
            with contextlib.suppress(FileNotFoundError):
                os.rename(path + suffix, aside + suffix)
        return _open(path)


def _open(path: str) -> sqlite3.Connection:
    found = _version(path)
    if found > VERSION:
        raise Failure(
            "version_mismatch",
            f"{path} is from a newer tmux-agents (format {found}; this one reads up to "
            f"{VERSION}) and was left as it is; update the plugin",
        )
    connection = sqlite3.connect(path, timeout=1, isolation_level=None)
    # With a write-ahead log, a commit survives the sidecar's death without waiting for the disk.
    connection.executescript("PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;")
    connection.execute("PRAGMA secure_delete = ON")
    for version, steps in enumerate(MIGRATIONS[found:], found + 1):
        connection.executescript(f"BEGIN; {steps} PRAGMA user_version = {version}; COMMIT;")
    return connection


def _version(path: str) -> int:
    if not os.path.exists(path):
        return 0
    read_only = sqlite3.connect(f"{Path(path).as_uri()}?mode=ro", uri=True, timeout=1)
    with contextlib.closing(read_only):
        return int(read_only.execute("PRAGMA user_version").fetchone()[0])
