"""The store: a file, with a copy in memory that stands in while the file cannot be written."""

from __future__ import annotations

import contextlib
import logging
import os
import sqlite3
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

from tmux_agents.core.errors import Failure
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.host.paths import make_private
from tmux_agents.store import salvage
from tmux_agents.store.migrations import is_damage, open_file, open_memory

log = logging.getLogger(__name__)

_T = TypeVar("_T")
Statement = tuple[str, Sequence[object]]
# Everything else waits while another process's lock is waited for.
_PATIENCE = 0.25
_UNREADABLE = (ValueError, TypeError, KeyError, AttributeError)


class Store:
    """Reads and writes succeed whatever becomes of the file, but for those marked `durable`."""

    def __init__(self, path: str, scratch: str | None = None) -> None:
        self.path, self._scratch = path, scratch
        # Why the file is not in use, while it is not.
        self.trouble: str | None = None
        self.times_damaged = 0
        # Announced when either of those has changed.
        self.changed: Subscribers[[]] = Subscribers()
        self._damaged = False
        self._pinned: dict[tuple[str, str], Sequence[object]] = {}
        # Of the file that the rows come from. Any other in its place is never overwritten.
        self._inode: int | None = None
        try:
            self._connection = self._open_file(_PATIENCE)
        except sqlite3.Error as error:
            self._connection = open_memory()
            self._load_file(error)
            self._try_file(str(error))

    def read(
        self,
        table: str,
        columns: str,
        condition: str,
        values: Sequence[object],
        parse: Callable[..., _T],
    ) -> list[_T]:
        """A row that `parse` cannot read is left in the file, which is set aside."""
        query = f"SELECT id, {columns} FROM {table} WHERE {condition}"
        found, broken = [], []
        for key, *row in self._run(lambda: self._connection.execute(query, values).fetchall()):
            try:
                found.append(parse(*row))
            except _UNREADABLE:
                broken.append(key)
        if broken:
            lost = [key for key in broken if (table, key) not in self._pinned or self.trouble]
            error = sqlite3.DatabaseError(f"{len(broken)} of its {table} cannot be read")
            self._leave_file(error, [(f"DELETE FROM {table} WHERE id IS ?", [key]) for key in lost])
            if lost != broken:
                self._pinned = {at: row for at, row in self._pinned.items() if at[1] not in broken}
                return self.read(table, columns, condition, values, parse)
        return found

    def count(self, table: str, condition: str, values: Sequence[object]) -> int:
        query = f"SELECT count(*) FROM {table} WHERE {condition}"
        return int(self._run(lambda: self._connection.execute(query, values).fetchone())[0])

    def write(self, *statements: Statement, durable: bool = False) -> None:
        """All or none. With `durable`, none unless the file takes them."""

        def commit() -> None:
            if durable:
                self.check_writable()
            self._commit(statements)

        try:
            self._run(commit)
        except sqlite3.OperationalError as error:
            # There is room for the store as it is, and not for this.
            if durable:
                raise Failure("storage", f"cannot write {self.path}: {error}") from error
            self._leave_file(error, statements)

    def check_writable(self) -> None:
        self.mend()
        if self.trouble:
            raise Failure("storage", self.complaint)

    def pin(self, table: str, key: str, *, wanted: bool = True) -> None:
        """Remember the row as it is now, so that no damage to the file can take it."""
        self._pinned.pop((table, key), None)
        query = f"SELECT * FROM {table} WHERE id = ?"
        if wanted and (
            row := self._run(lambda: self._connection.execute(query, (key,)).fetchone())
        ):
            self._pinned[table, key] = row

    def scrub(self) -> None:
        """What was deleted would otherwise stay in the write-ahead log."""
        with contextlib.suppress(sqlite3.Error):
            self._connection.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    @property
    def complaint(self) -> str:
        return f"cannot write {self.path}: {self.trouble}"

    @property
    def warnings(self) -> list[str]:
        return [f"{self.complaint}; no message goes until that is over"] if self.trouble else []

    def mend(self) -> None:
        """Go back to the file if it can be written again, and make a new one if it has gone."""
        if self.trouble:
            self._try_file(self.trouble)
        elif _inode_of(self.path) != self._inode:
            self._leave_file(sqlite3.OperationalError("unable to open it: removed or replaced"))

    def close(self) -> None:
        """First find the damage that the cache hides, while the pinned rows are known."""
        self.mend()
        try:
            self._connection.execute("PRAGMA shrink_memory")
            (found,) = self._connection.execute("PRAGMA quick_check(1)").fetchone()
            if found != "ok":
                raise sqlite3.DatabaseError(found)
        except sqlite3.Error as error:
            self._leave_file(error)
        self._connection.close()

    def _open_file(self, patience: float = 0.0) -> sqlite3.Connection:
        try:
            return open_file(self.path, patience)
        finally:
            self._inode = _inode_of(self.path)

    def _commit(self, statements: Sequence[Statement]) -> None:
        with self._connection as connection:
            connection.execute("BEGIN IMMEDIATE")
            for statement in statements:
                connection.execute(*statement)

    def _run(self, work: Callable[[], Any]) -> Any:
        try:
            return work()
        except (sqlite3.IntegrityError, sqlite3.ProgrammingError):
            raise
        except sqlite3.DatabaseError as error:
            self._leave_file(error)
        return work()

    def _leave_file(self, error: sqlite3.Error, then: Sequence[Statement] = ()) -> None:
        if self.trouble:
            self._damaged |= is_damage(error)
            self._commit(then)
            return
        file, self._connection = self._connection, open_memory()
        self._damaged = not salvage.copy_rows(file, self._connection) or is_damage(error)
        for (table, _), row in self._pinned.items():
            salvage.put_row(self._connection, table, row)
        self._commit(then)
        # Before the close, which would write to the file.
        with contextlib.suppress(OSError):
            self._put_damage_aside(str(error))
        file.close()
        self._try_file(str(error))

    def _load_file(self, error: sqlite3.Error) -> None:
        self._damaged = is_damage(error)
        try:
            if self._inode is not None:
                self._damaged |= not salvage.copy_file(self.path, self._connection, self._scratch)
        except (OSError, sqlite3.Error) as second:
            # Going on with nothing would later overwrite a sound file.
            if not self._damaged:
                raise Failure("storage", f"cannot read {self.path}: {second}") from second

    def _put_damage_aside(self, cause: str) -> None:
        if self._damaged or _inode_of(self.path) not in (None, self._inode):
            salvage.set_aside(self.path)
            log.warning("%s is damaged, and was set aside: %s", self.path, cause)
            self._damaged = False
            self.times_damaged += 1
            self.changed.announce()

    def _try_file(self, cause: str) -> None:
        before, self.trouble = self.trouble, None
        try:
            make_private(os.path.dirname(self.path))
            self._put_damage_aside(cause)
            self._connection = self._write_file()
        except sqlite3.Error as error:
            self._damaged = is_damage(error)
            self.trouble = str(error)
        except (OSError, Failure) as error:
            self.trouble = str(error)
        if bool(before) != bool(self.trouble):
            log.warning("%s", self.complaint if self.trouble else "the store is written again")
            self.changed.announce()

    def _write_file(self) -> sqlite3.Connection:
        def give_up_if_locked(status: int, _left: int, _pages: int) -> None:
            if status not in (sqlite3.SQLITE_OK, sqlite3.SQLITE_DONE):
                raise sqlite3.OperationalError("database is locked")

        file = self._open_file()
        try:
            self._connection.backup(file, progress=give_up_if_locked)
            file.execute("PRAGMA wal_checkpoint(TRUNCATE)")
        except sqlite3.Error:
            file.close()
            raise
        file.execute(f"PRAGMA busy_timeout = {int(_PATIENCE * 1000)}")
        self._connection.close()
        return file


def _inode_of(path: str) -> int | None:
    try:
        return os.stat(path).st_ino
    except OSError:
        return None
