"""Writes and reads the runner's record, which is one private JSON Lines file for each launch."""

from __future__ import annotations

import contextlib
import json
import os
import re
import time
from collections.abc import Iterator
from pathlib import Path

from tmux_agents.agents.records import moment_at, text_at
from tmux_agents.core.conversation import Began, Ended, Entry, Prompt, RunDetails, ToolCall
from tmux_agents.core.states import Ending
from tmux_agents.host.json_lines import Record
from tmux_agents.host.paths import make_private
from tmux_agents.host.private_files import write_private
from tmux_agents.host.processes import ProcessTable

_KEPT = 7 * 24 * 3600
_LAUNCH = re.compile(r"(\d+)-(\d+)\.jsonl")
_ENDINGS = {ending.value: ending for ending in Ending}


def folder_in(state_home: str) -> Path:
    return Path(state_home, "tmux-agents", "nfx")


def path_of(state_home: str, pid: int, born: int) -> Path:
    return folder_in(state_home) / f"{pid}-{born}.jsonl"


def is_open(path: Path, table: ProcessTable) -> bool:
    """Return whether the runner that writes this record is still running."""
    name = _LAUNCH.fullmatch(path.resolve().name)
    process = table.get(int(name[1])) if name else None
    return bool(name and process and process.born == int(name[2]))


def prune(state_home: str, table: ProcessTable, now: float) -> None:
    folder = folder_in(state_home)
    for path in folder.glob("*.jsonl"):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime < now - _KEPT and not is_open(path, table):
                path.unlink()
    for link in folder.glob("*.session"):
        with contextlib.suppress(OSError):
            if not link.exists():
                link.unlink()


class Recorder:
    """Writes a record.

    Every line repeats the `standing` facts, since a long record is read from near its end.
    """

    def __init__(self, path: Path, *, saves: bool = True) -> None:
        self._path = path
        # Whether nfx keeps its session, so that a later run can resume it.
        self.saves = saves
        self.standing: dict[str, str | None] = {}
        make_private(str(path.parent))
        write_private(str(path), "")

    def write(self, kind: str, **fields: str | None) -> None:
        line = {"t": kind, "at": time.time(), **self.standing, **fields}
        # A byte of a path that is not UTF-8 becomes a JSON escape.
        data = json.dumps(line, ensure_ascii=False).encode(errors="backslashreplace") + b"\n"
        try:
            with open(os.open(self._path, os.O_WRONLY | os.O_APPEND), "wb") as file:
                file.write(data)
        except OSError:
            # A record with a gap would give a false badge. Without one, the screen is read.
            with contextlib.suppress(OSError):
                self._path.unlink()

    def claim(self, session: str) -> None:
        """Make this the record that a resume of the session finds."""
        link = self._path.with_name(f"{session}.session")
        with contextlib.suppress(OSError):
            link.unlink(missing_ok=True)
            link.symlink_to(self._path.name)


def moment_of(record: Record) -> float:
    return moment_at(record, "at")


def translate(record: Record) -> Iterator[Entry]:
    at, text = moment_of(record), text_at(record, "text")
    yield RunDetails(model=text_at(record, "model"), permissions=text_at(record, "permissions"))
    match record.get("t"):
        case "prompt":
            yield Prompt(text or "", at)
            yield Began(at, always=True)
        case "continue":
            yield Began(at, always=True)
        case "tool":
            yield ToolCall(text_at(record, "name") or "tool", text or "")
        case "end":
            ending = _ENDINGS.get(text_at(record, "ending") or "", Ending.FAILED)
            yield Ended(at, ending, text, text_at(record, "reason"))
