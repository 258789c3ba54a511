"""A store that already holds many exited agents, each with a delivered message."""

import contextlib
import json
import shutil
import sqlite3
import time
from pathlib import Path

from harness.compatibility import SAVED
from harness.server import Server


def write_history(path: Path, size: int) -> None:
    """The agents are named `old-1`, which exited last, to `old-SIZE`."""
    shutil.copy(SAVED / "store-2.sqlite", path)
    with contextlib.closing(sqlite3.connect(path)) as store, store:
        stopped = """SELECT info, memory, origin FROM agents WHERE info LIKE '%"stopped"%'"""
        info, memory, origin = store.execute(stopped).fetchone()
        delivered = "SELECT fields FROM messages WHERE status = 'delivered'"
        (fields,) = store.execute(delivered).fetchone()
        for table in ("agents", "bookings", "messages", "texts"):
            store.execute(f"DELETE FROM {table}")
        now = int(time.time())
        for number in range(size, 0, -1):
            key, name, at = f"{number:012x}", f"old-{number}", now - number
            agent = json.loads(info) | {"id": key, "name": name, "since": at, "started": at - 9}
            row = (key, at, json.dumps(agent), memory, origin)
            store.execute("INSERT INTO agents VALUES (?, 'earlier', 0, ?, 0, ?, ?, ?)", row)
            message = json.loads(fields) | {"id": key, "agent": key, "to": name, "created": at}
            sent = (key, at, json.dumps(message | {"sender_id": None}))
            store.execute("INSERT INTO messages VALUES (NULL, ?, 'delivered', ?, ?)", sent)
            store.execute("INSERT INTO texts VALUES (?, ?)", (key, f"for {name}"))


def give_history(server: Server, size: int) -> Path:
    """Call this before the plugin is loaded. It returns the store's path."""
    path = Path(server.json("sidecar", "status")["log"]).with_name("store.sqlite")
    path.parent.mkdir(parents=True)
    write_history(path, size)
    return path
