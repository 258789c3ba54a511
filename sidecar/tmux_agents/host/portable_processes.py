"""Reads the process table through psutil, for systems without /proc."""

from __future__ import annotations

import os
import subprocess
import time
from collections import defaultdict
from collections.abc import Callable
from typing import TypeVar

import psutil

from tmux_agents.host.processes import Process

_T = TypeVar("_T")
_CACHE_SECONDS = 0.25


class PortableTable:
    def __init__(self) -> None:
        self._listed_at = -_CACHE_SECONDS
        self._children: dict[int, list[int]] = {}
        self._foreground: dict[int, int] = {}

    def get(self, pid: int) -> Process | None:
        def read(process: psutil.Process) -> Process | None:
            with process.oneshot():
                status = process.status()
                if status == psutil.STATUS_ZOMBIE:
                    return None
                self._refresh(force=pid not in self._foreground)
                foreground = self._foreground.get(pid, 0)
                # Count hundredths of a second since boot, like /proc, as the clock may be set.
                born = round((process.create_time() - psutil.boot_time()) * 100)
                return Process(
                    pid=pid,
                    parent=process.ppid(),
                    born=born,
                    group=os.getpgid(pid),
                    foreground=foreground if foreground > 0 else None,
                    stopped=status == psutil.STATUS_STOPPED,
                )

        return _ask(pid, read, None)

    def pids(self) -> list[int]:
        return psutil.pids()

    def children(self, pid: int) -> list[int]:
        self._refresh()
        return self._children.get(pid, [])

    def argv(self, pid: int) -> list[str]:
        return _ask(pid, psutil.Process.cmdline, [])

    def environment(self, pid: int) -> dict[str, str]:
        return _ask(pid, psutil.Process.environ, {})

    def cwd(self, pid: int) -> str | None:
        return _ask(pid, psutil.Process.cwd, None)

    def written_files(self, pid: int) -> list[str]:
        def read(process: psutil.Process) -> list[str]:
            return [file.path for file in process.open_files() if getattr(file, "mode", "") != "r"]

        return _ask(pid, read, [])

    def started(self, process: Process) -> float:
        return psutil.boot_time() + process.born / 100

    def _refresh(self, *, force: bool = False) -> None:
        """Refresh the children and foreground groups with one `ps`. psutil lacks the groups."""
        if not force and time.monotonic() - self._listed_at < _CACHE_SECONDS:
            return
        listing = subprocess.run(
            ["ps", "-A", "-o", "pid=,ppid=,tpgid="], capture_output=True, timeout=5, check=False
        )
        self._children, self._foreground = defaultdict(list), {}
        for row in listing.stdout.splitlines():
            pid, parent, foreground = map(int, row.split())
            self._children[parent].append(pid)
            self._foreground[pid] = foreground
        self._listed_at = time.monotonic()


def _ask(pid: int, read: Callable[[psutil.Process], _T], gone: _T) -> _T:
    try:
        return read(psutil.Process(pid))
    except (psutil.Error, OSError):
        return gone
