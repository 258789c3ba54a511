"""Opens and closes the `prefix + S` prompt, and reads what it sent."""

import sqlite3

from harness.waiting import wait_for

DRAWN = "Enter send"


def open_on(terminal, text=DRAWN):
    terminal.keys("C-b", "S")
    terminal.wait_text(text)


def close(terminal, key="Escape"):
    terminal.keys(key)
    wait_closed(terminal)


def wait_closed(terminal):
    wait_for(lambda: "┌" not in terminal.screen(), 10, terminal.screen)


def state_file(server, name):
    return next(server.home.glob(f".local/state/tmux-agents/*/{name}"), None)


def wait_sent(server, terminal, *wanted):
    """Each is (target, text), exactly as stored."""
    __tracebackhide__ = True
    count = len(wanted)
    wait_for(lambda: len(server.json("outbox")["messages"]) >= count, 10, terminal.screen)
    store = sqlite3.connect(state_file(server, "store.sqlite"))
    texts = dict(store.execute("SELECT id, text FROM texts"))
    store.close()
    assert [(m["to"], texts[m["id"]]) for m in server.json("outbox")["messages"]] == list(wanted)
    wait_closed(terminal)
