"""Reads the events that hooks leave in a folder, each in a file named CALLER.NUMBER.KIND."""

from __future__ import annotations

import contextlib
import os
import re
import time
from dataclasses import dataclass

from tmux_agents.host.json_lines import LONGEST_LINE, Record, parse
from tmux_agents.host.paths import ServerPaths

_NAME = re.compile(r"(\d{1,9})\.(\d{1,18})\.([\w-]+)", re.ASCII)
_BEING_WRITTEN = 5.0


@dataclass(frozen=True)
class HookEvent:
    at: float
    # Orders the events that fall in one tick of the clock.
    number: int
    caller: int
    kind: str
    payload: Record


def open_to_hooks(paths: ServerPaths) -> None:
    close_to_hooks(paths)
    os.symlink(paths.events, paths.events_link)


def close_to_hooks(paths: ServerPaths) -> None:
    if os.path.islink(paths.events_link):
        os.unlink(paths.events_link)


def take_events(folder: str) -> list[HookEvent]:
    """Return the waiting events, oldest first. Their files hold prompts, so they are deleted."""
    events = []
    with contextlib.suppress(OSError):
        for entry in list(os.scandir(folder)):
            with contextlib.suppress(OSError), open(entry, "rb") as file:
                payload, at = parse(file.read(LONGEST_LINE)), os.fstat(file.fileno()).st_mtime
                if payload is None and abs(time.time() - at) < _BEING_WRITTEN:
                    continue
                os.unlink(entry)
                if payload and (name := _NAME.fullmatch(entry.name)):
                    events.append(HookEvent(at, int(name[2]), int(name[1]), name[3], payload))
    return sorted(events, key=lambda event: (event.at, event.number))
