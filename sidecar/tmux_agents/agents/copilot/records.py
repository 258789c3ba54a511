"""Follows the conversation that a running Copilot CLI shows.

One process can have several conversations open, and holds a file open in the folder of each. Only
its log says which of them is on the screen.
"""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable
from dataclasses import replace

from tmux_agents.agents.records import PaneObservation, ProcessStart, RecordFacts
from tmux_agents.agents.tied import TiedAdapter, TiedRecords
from tmux_agents.core.hook_reports import Tie
from tmux_agents.host.json_lines import SLICE
from tmux_agents.host.processes import ProcessTable

_SHOWN = re.compile(rb"(?m)^\S+ \[INFO\] Registering foreground session: ([0-9a-f-]{36})\n")
_HOLD = re.compile(r"/([0-9a-f-]{36})/inuse\.(\d+)\.hold\Z")


class CopilotRecords(TiedRecords):
    def __init__(
        self, adapter: TiedAdapter, launch: ProcessStart, table: ProcessTable, home: str
    ) -> None:
        super().__init__(adapter, launch, home)
        self._pid, self._table = launch.pid, table
        self._log: _Log | None = None
        self._shown: Tie | None = None

    def read(self, sight: PaneObservation) -> RecordFacts:
        is_known = self._log is not None and self._log.shown is not None
        files = [] if is_known else self._table.written_files(self._pid)
        logs = (_Log(path) for path in files if path.endswith(f"-{self._pid}.log"))
        log = self._log = self._log or next(logs, None)
        watched = (log.path,) if log else ()
        if log and log.read():
            return RecordFacts(watched=watched, untied=True, behind=True)
        held = [log.shown] if log and log.shown else _held_conversations(files)
        if len(held) > 1:
            return RecordFacts(watched=watched, untied=True)
        # It closes its files as it exits, and what they said still holds then.
        self._shown = Tie(held[0]) if held else self._shown
        facts = super().read(replace(sight, tie=self._shown or sight.tie))
        return replace(facts, watched=(*watched, *facts.watched))

    def _picked_another(self, sight: PaneObservation) -> bool:
        """Its files tell of that at once, so the screen need not be compared."""
        return False


class _Log:
    """Reads a process's log, which says nothing below the level `info`."""

    def __init__(self, path: str) -> None:
        self.path = path
        self.shown: str | None = None
        self._offset = 0

    def read(self) -> bool:
        """Read a slice of what is new, and return whether more is left."""
        try:
            with open(self.path, "rb", buffering=0) as file:
                size = os.fstat(file.fileno()).st_size
                self._offset = self._offset if self._offset <= size else 0
                data = os.pread(file.fileno(), min(SLICE, size - self._offset), self._offset)
        except OSError:
            return False
        is_full = len(data) == SLICE
        self._offset += data.rfind(b"\n") + 1 or (SLICE if is_full else 0)
        for name in _SHOWN.findall(data):
            self.shown = name.decode()
        return is_full


def _held_conversations(open_files: Iterable[str]) -> list[str]:
    return list({found[1] for found in map(_HOLD.search, open_files) if found})


def is_held(folder: str, table: ProcessTable) -> bool:
    """Return whether a process has this conversation open. Its marker files outlive it."""
    for path in glob.iglob(os.path.join(glob.escape(folder), "inuse.*.hold")):
        found = _HOLD.search(path)
        if found and any(each.endswith(found[0]) for each in table.written_files(int(found[2]))):
            return True
    return False
