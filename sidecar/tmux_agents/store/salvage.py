"""Recovers the rows of a store that is damaged, or that cannot be opened where it is."""

from __future__ import annotations

import contextlib
import glob
import os
import shutil
import sqlite3
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path

from tmux_agents.store.migrations import TABLES, open_file

_ASIDE = ".damaged-"
_PARTS = ("", "-wal", "-shm")
_MOST_MISSES = 5000


def copy_rows(source: sqlite3.Connection, target: sqlite3.Connection) -> bool:
    """Copy every row that can be read, and return whether that was all of them."""
    with target:
        target.execute("BEGIN")
        misses = sum(_copy_table(source, target, table) for table in TABLES)
    return not misses


def copy_file(path: str, target: sqlite3.Connection, scratch: str | None) -> bool:
    """Copy the rows of the store at `path`, and return whether that was all of them.

    They are read from a copy in `scratch`, so a lock or a read-only disk does not matter.
    """
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        copy = os.path.join(folder, "store")
        shutil.copyfile(path, copy)
        if os.path.exists(f"{path}-wal"):
            shutil.copyfile(f"{path}-wal", f"{copy}-wal")
        try:
            source, whole = open_file(copy), True
        except sqlite3.DatabaseError:
            _replace_first_page(copy)
            source, whole = open_file(copy), False
        with contextlib.closing(source):
            return copy_rows(source, target) and whole


def put_row(store: sqlite3.Connection, table: str, row: Sequence[object]) -> None:
    store.execute(f"INSERT OR REPLACE INTO {table} VALUES ({', '.join('?' * len(row))})", row)


def set_aside(path: str) -> None:
    stamp = int(time.time())
    while os.path.lexists(f"{path}{_ASIDE}{stamp}"):
        stamp += 1
    for part in _PARTS:
        with contextlib.suppress(FileNotFoundError):
            os.rename(path + part, f"{path}{_ASIDE}{stamp}{part}")


def kept_aside(path: str) -> list[str]:
    return sorted(glob.glob(f"{glob.escape(path)}{_ASIDE}*[0-9]"))


def _copy_table(source: sqlite3.Connection, target: sqlite3.Connection, table: str) -> int:
    """Copy a table row by row, to step over a bad page. Return how many reads failed."""
    query = f"SELECT rowid, * FROM {table} WHERE rowid > ? ORDER BY rowid LIMIT 1"
    after = misses = 0
    while misses < _MOST_MISSES:
        try:
            row = source.execute(query, (after,)).fetchone()
            if row is None:
                break
            if row[0] > after:
                after = row[0]
                put_row(target, table, row[1:])
                continue
        except sqlite3.Error:
            pass
        misses += 1
        after += 1 + misses // 1000
    return misses


def _replace_first_page(path: str) -> None:
    """Replace the first page with a new store's. It holds only the header and the schema."""
    open_file(f"{path}.new").close()
    new = Path(f"{path}.new").read_bytes()
    page = bytearray(new[: int.from_bytes(new[16:18], "big")])
    # With no count of pages here, SQLite goes by the file's size.
    page[28:32] = bytes(4)
    with open(path, "r+b") as file:
        file.write(page)
        # The schema may name an index that this file never had, on a page beyond its end.
        file.truncate(max(len(new), os.path.getsize(path)))
