"""What runs again and again does no more work when many agents have exited."""

import asyncio
import contextlib
import sqlite3

import pytest
from rich.console import Console

from harness import menu, stand_in, wait_for
from harness.history import give_history, write_history
from tmux_agents.client.observer import OverviewRow
from tmux_agents.core.message import Message, MessageStatus
from tmux_agents.store.agent_rows import AgentRows
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.store.store import Store
from tmux_agents.ui.monitor import view
from tmux_agents.ui.monitor.feed import FeedUpdate, Focus, fetch
from tmux_agents.watcher.exited_agents import ExitedAgents


@pytest.fixture
def store_of(tmp_path):
    with contextlib.ExitStack() as stores:

        def opened(size):
            write_history(tmp_path / str(size), size)
            return stores.enter_context(contextlib.closing(Store(str(tmp_path / str(size)))))

        yield opened


class CountingObserver:
    """Answers the monitor from a store, and counts the exited agents that it hands out."""

    def __init__(self, store):
        self.history, self.handed_out = ExitedAgents(AgentRows(store)), 0

    def overview(self):
        return [], self.history.revision

    def exited(self, start, count):
        rows = [OverviewRow(info, None) for info in self.history.latest(count, start)]
        self.handed_out += len(rows)
        return rows, self.history.count()


@pytest.mark.parametrize(
    "read",
    [
        lambda store: AgentRows(store).exited(0, 100),
        lambda store: MessageRows(store).open_and_latest(10),
        lambda store: MessageRows(store).latest_from_people(50),
    ],
    ids=["monitor", "outbox", "prompt"],
)
def test_sqlite_takes_as_many_steps_in_a_long_history_as_in_a_short_one(store_of, read):
    def steps(store):
        taken = []
        store._connection.set_progress_handler(lambda: taken.append(1), 1)
        assert read(store)
        return len(taken)

    assert steps(store_of(1000)) == steps(store_of(200))


def test_short_listings_of_messages_have_the_right_ones_in_order(store_of):
    rows = MessageRows(store_of(20))
    oldest = rows.having()[0]
    rows.update(Message(oldest.id, "a", "failed", "user", 0, status=MessageStatus.FAILED))
    rows.add(Message("new", "a", "waits", "bob", 0, '"sender_id": null', "bobs-id"), "text")

    assert [each.to for each in rows.open_and_latest(2)] == ["failed", "old-2", "old-1", "waits"]
    assert [each.to for each in rows.latest_from_people(2)] == ["old-2", "old-1"]


def test_monitor_fetches_and_lays_out_only_what_it_needs(store_of, monkeypatch):
    def refresh():
        nonlocal update
        observer.handed_out = 0
        calls.clear()
        update = fetch(observer, Focus(), shown.depth, update)
        shown.take(update)
        shown.lines(Console())
        return observer.handed_out, len(calls)

    def counted(function):
        return lambda *arguments: calls.append(function) or function(*arguments)

    monkeypatch.setattr("tmux_agents.watcher.exited_agents._EXPIRY", 1e12)
    for name in ("cells_of", "matches"):
        monkeypatch.setattr(view, name, counted(getattr(view, name)))
    observer, update, calls = CountingObserver(store_of(1000)), FeedUpdate([]), []
    shown = view.MonitorView(update)

    assert refresh()[0] == 100
    assert refresh() == (0, shown.page_rows)
    observer.history.note_change()
    assert refresh()[0] == 100

    shown.move(1 << 30)
    assert (refresh()[0], shown.selected.name) == (900, "old-1000")
    shown.narrow("old")
    assert refresh() == (0, shown.page_rows)


def test_reading_the_whole_history_lets_other_work_in(store_of):
    async def turns_taken_meanwhile():
        reading, turns = asyncio.ensure_future(ExitedAgents(AgentRows(store_of(1000))).all()), 0
        while not reading.done():
            turns += 1
            await asyncio.sleep(0)
        assert len(reading.result()) == 1000
        return turns

    assert asyncio.run(turns_taken_meanwhile()) >= 10


@pytest.mark.slow
def test_everyday_commands_and_popups_read_no_old_row(server):
    """The old rows are unreadable, so the store is set aside as soon as one of them is read."""
    path = give_history(server, 400)
    with contextlib.closing(sqlite3.connect(path)) as store, store:
        store.execute("UPDATE agents SET info = '{' WHERE id > ?", [f"{300:012x}"])
        store.execute("UPDATE messages SET fields = '{' WHERE id > ?", [f"{300:012x}"])
    server.tmux("set-option", "-g", "@agents-monitor-key", "M")
    server.load()
    stand_in.start(server, "running")
    terminal = server.attach(120, 41)

    assert "codex-1" in server.cli("list").stdout
    assert "codex-1" in server.popen("watch").stdout.readline()
    assert "390 older messages" in server.cli("outbox").stdout
    terminal.keys("C-b", "M")
    terminal.wait_text("1 of 401", 30)
    terminal.keys("Down")
    terminal.wait_text("000000000001")
    terminal.keys("q")
    wait_for(lambda: "┌" not in terminal.screen())
    terminal.keys("C-b", "S")
    terminal.wait_text("To: ", 30)
    terminal.keys("Up")
    terminal.wait_text("for old-1")
    terminal.keys("C-c")
    wait_for(lambda: "┌" not in terminal.screen())
    menu.open_menu(terminal)

    assert not list(path.parent.glob("*damaged*"))
    assert len(server.json("list", "--all")["agents"]) > 1
    assert list(path.parent.glob("*damaged*"))
