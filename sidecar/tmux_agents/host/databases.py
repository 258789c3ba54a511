"""Reads an agent's SQLite database without getting in that agent's way."""

from __future__ import annotations

import contextlib
import os
import sqlite3
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any


def query(database: str, statement: str, *values: object) -> list[Any]:
    """Run a query. Return no rows if the database is missing, locked or has another schema."""
    for _ in range(3):
        try:
            with contextlib.closing(_connect(database)) as connection:
                return connection.execute(statement, values).fetchall()
        except (sqlite3.Error, ValueError) as error:
            if "no such" in str(error) or not os.path.exists(database):
                break
            # The agent may be making or removing the index.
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
    # agent that starts just then ends with "database is locked". With no index, nobody has it
    # open.
    how = "readonly_shm" if os.path.exists(f"{database}-shm") else "immutable"
    return sqlite3.connect(f"{Path(database).as_uri()}?mode=ro&{how}=1", uri=True, timeout=0.005)
