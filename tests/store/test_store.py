import contextlib
import os
import resource
import shutil
import signal
import sqlite3
from dataclasses import replace
from pathlib import Path

import pytest

from tmux_agents.core.errors import Failure
from tmux_agents.core.message import WAITING, Message, MessageStatus
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.store.migrations import MIGRATIONS
from tmux_agents.store.salvage import kept_aside
from tmux_agents.store.store import Store

PAGE = 4096
IDS = [f"m{number:03}" for number in range(100)]


def message(name, status=MessageStatus.HELD):
    return Message(name, "a", "a", "user", 0, status=status)


def waiting(rows):
    return [each.id for each in rows.having(WAITING)]


def sql(path, statement):
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        return connection.execute(statement).fetchall()


def overwrite(path, offset, size):
    with open(path, "r+b") as file:
        file.seek(offset)
        file.write(b"\xa5" * size)


@pytest.fixture
def path(tmp_path):
    """A closed store in which a hundred messages wait."""
    path = str(tmp_path / "state/store")
    os.mkdir(tmp_path / "state")
    rows = MessageRows(Store(path))
    for name in IDS:
        rows.add(message(name), f"text of {name} " * 20)
    rows.store.close()
    return path


@pytest.mark.parametrize("size", [16, 100, PAGE])
def test_damaged_header_loses_no_row_and_the_file_is_kept(path, size):
    overwrite(path, 0, size)
    damaged = Path(path).read_bytes()

    rows = MessageRows(Store(path))

    assert waiting(rows) == IDS
    assert [Path(file).read_bytes() for file in kept_aside(path)] == [damaged]
    assert sql(path, "SELECT count(*) FROM texts") == [(100,)]


def test_damaged_header_of_the_smallest_store_of_the_first_format_loses_no_row(tmp_path):
    path = str(tmp_path / "store")
    with contextlib.closing(sqlite3.connect(path)) as old:
        old.executescript(f"{MIGRATIONS[0]} INSERT INTO texts VALUES ('m', 'kept');")
    overwrite(path, 0, 100)

    assert MessageRows(Store(path)).text("m") == "kept"


def test_any_damaged_page_is_survived_and_costs_at_most_the_rows_under_it(path):
    sound, intact = Path(path).read_bytes(), []
    for page in range(1, len(sound) // PAGE):
        copy = f"{path}{page}"
        Path(copy).write_bytes(sound)
        overwrite(copy, page * PAGE, PAGE)

        rows = MessageRows(Store(copy))
        rows.add(message("new"), "new")
        rows.store.close()

        assert len(kept_aside(copy)) == 1
        assert sql(copy, "PRAGMA integrity_check") == [("ok",)]
        rows = MessageRows(Store(copy))
        intact.append(sum(map(rows.has_text, waiting(rows))))
    # The roots of the two tables are above all their rows.
    assert sorted(intact)[2] >= 80


@pytest.mark.parametrize("fields", ["{", "[]", "null", '{"status": "held"}'])
def test_unreadable_row_stays_in_the_file_that_is_set_aside(path, fields):
    sql(path, f"UPDATE messages SET fields = '{fields}' WHERE id = 'm007'")

    rows = MessageRows(Store(path))

    assert waiting(rows) == [name for name in IDS if name != "m007"]
    (aside,) = kept_aside(path)
    assert sql(aside, "SELECT fields FROM messages WHERE id = 'm007'") == [(fields,)]


@pytest.mark.parametrize(
    "harm",
    [
        lambda path: overwrite(path, 0, os.path.getsize(path)),
        lambda path: os.truncate(path, PAGE),
        lambda path: sql(path, "UPDATE messages SET fields = '{'"),
        lambda path: sql(path, "DROP TABLE texts"),
        os.unlink,
    ],
    ids=["overwritten", "cut", "rows", "table", "removed"],
)
def test_damage_to_an_open_store_loses_no_waiting_message(path, harm):
    rows = MessageRows(Store(path))
    rows.update(message("m000", MessageStatus.CANCELLED))
    rows.store.scrub()

    harm(path)
    assert waiting(rows) == IDS[1:]
    assert rows.text("m001")
    rows.store.close()

    rows = MessageRows(Store(path))
    assert waiting(rows) == IDS[1:]
    assert rows.text("m099").startswith("text of m099")


@pytest.mark.parametrize("before_opening", [False, True])
def test_lock_is_no_damage_and_what_changed_meanwhile_is_written_later(path, before_opening):
    other = sqlite3.connect(path, isolation_level=None)
    rows = None if before_opening else MessageRows(Store(path))
    other.execute(f"PRAGMA locking_mode = {'EXCLUSIVE' if before_opening else 'NORMAL'}")
    other.execute("BEGIN EXCLUSIVE")
    rows = rows or MessageRows(Store(path))

    rows.update(replace(message("m000"), status=MessageStatus.FAILED))
    with pytest.raises(Failure, match="locked"):
        rows.add(message("refused"), "text")
    assert waiting(rows) == IDS[1:]

    other.close()
    rows.store.mend()
    assert (rows.store.trouble, kept_aside(path)) == (None, [])
    assert sql(path, "SELECT count(*) FROM messages WHERE status = 'held'") == [(99,)]


def test_message_too_large_for_the_room_left_is_refused_and_a_small_one_is_taken(path):
    rows, limits = MessageRows(Store(path)), resource.getrlimit(resource.RLIMIT_FSIZE)
    assert signal.getsignal(signal.SIGXFSZ) == signal.SIG_IGN
    resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, limits[1]))
    try:
        with pytest.raises(Failure, match="cannot write"):
            rows.add(message("large"), "x" * 250_000)
        rows.add(message("small"), "text")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)

    assert sql(path, "SELECT id FROM messages ORDER BY place")[-2:] == [("m099",), ("small",)]
    assert kept_aside(path) == []


@pytest.mark.parametrize("while_locked", [False, True])
def test_store_that_is_put_in_place_of_the_open_one_is_kept_and_not_used(path, while_locked):
    """It may be a backup, in which a message that has since been typed still waits."""
    backup = shutil.copy(path, f"{path}.backup")
    rows = MessageRows(Store(path))
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as other:
        if while_locked:
            other.execute("BEGIN EXCLUSIVE")
        rows.update(message("m000", MessageStatus.DELIVERED))
    rows.store.scrub()

    os.replace(backup, path)
    rows.store.close()

    assert waiting(MessageRows(Store(path))) == IDS[1:]
    (aside,) = kept_aside(path)
    assert sql(aside, "SELECT count(*) FROM messages WHERE status = 'held'") == [(100,)]


def test_store_that_was_out_of_reach_at_the_start_is_not_overwritten(path):
    folder = Path(path).parent
    away = folder.rename(f"{folder}.away")
    folder.touch()
    store = Store(path)
    assert store.trouble

    folder.unlink()
    away.rename(folder)
    store.mend()

    (aside,) = kept_aside(path)
    assert sql(aside, "SELECT count(*) FROM texts") == [(100,)]
