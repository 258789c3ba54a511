"""The interface of the process table, and its implementation on /proc."""

from __future__ import annotations

import os
import stat
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Protocol


@dataclass(frozen=True)
class Process:
    pid: int
    parent: int
    # Tells this process from a later one with the same pid.
    born: int
    group: int
    # The group in the foreground of its terminal: 0 if that is unknown, None without a terminal.
    foreground: int | None
    stopped: bool


class ProcessTable(Protocol):
    """Reads processes. Every method returns None or empty for an exited process or a zombie."""

    def get(self, pid: int) -> Process | None: ...
    def pids(self) -> list[int]: ...
    def children(self, pid: int) -> list[int]: ...
    def argv(self, pid: int) -> list[str]: ...
    def environment(self, pid: int) -> dict[str, str]: ...
    def cwd(self, pid: int) -> str | None: ...
    def written_files(self, pid: int) -> list[str]: ...
    def started(self, process: Process) -> float: ...

    def stored_born(self, pid: int, born: int) -> int:
        """Return today's form of a `born` that an earlier release may have stored."""

    async def read_foregrounds(self, panes: Iterable[int], *, afresh: bool = False) -> bool:
        """Update `Process.foreground` in the panes of these pids. Return False if that failed.

        Without `afresh`, the last answer stands while a pane's jobs stay the same. That can miss
        `fg`, and Ctrl-Z followed by `bg`.
        """


def lineage(table: ProcessTable, pid: int) -> Iterator[Process]:
    """Yield a process and its ancestors, nearest first."""
    for _ in range(64):
        process = table.get(pid) if pid > 0 else None
        if process is None:
            return
        yield process
        pid = process.parent


class ProcTable:
    def get(self, pid: int) -> Process | None:
        # Every sweep reads this for every agent, and a file object would double the system calls.
        try:
            descriptor = os.open(f"/proc/{pid}/stat", os.O_RDONLY)
            try:
                fields = os.read(descriptor, 1024).rpartition(b")")[2].split(maxsplit=20)
            finally:
                os.close(descriptor)
        except OSError:
            return None
        if not fields or fields[0] in b"ZX":
            return None
        foreground = int(fields[5])
        return Process(
            pid=pid,
            parent=int(fields[1]),
            born=int(fields[19]),
            group=int(fields[2]),
            foreground=foreground if foreground > 0 else None,
            stopped=fields[0] == b"T",
        )

    def pids(self) -> list[int]:
        return [int(name) for name in _list("/proc") if name.isdecimal()]

    def children(self, pid: int) -> list[int]:
        tasks = f"/proc/{pid}/task"
        return [int(n) for task in _list(tasks) for n in _read(f"{tasks}/{task}/children").split()]

    def argv(self, pid: int) -> list[str]:
        line = os.fsdecode(_read(f"/proc/{pid}/cmdline")).rstrip("\0")
        return line.split("\0") if line else []

    def environment(self, pid: int) -> dict[str, str]:
        entries = os.fsdecode(_read(f"/proc/{pid}/environ")).split("\0")
        return dict(map(_variable, entries))

    def cwd(self, pid: int) -> str | None:
        return _link(f"/proc/{pid}/cwd")

    def written_files(self, pid: int) -> list[str]:
        links = (f"/proc/{pid}/fd/{fd}" for fd in _list(f"/proc/{pid}/fd"))
        paths = ((link, _link(link) or "") for link in links)
        return [path for link, path in paths if path.startswith("/") and _is_writable(link)]

    def started(self, process: Process) -> float:
        age = time.clock_gettime(time.CLOCK_BOOTTIME) - process.born / os.sysconf("SC_CLK_TCK")
        return time.time() - age

    def stored_born(self, pid: int, born: int) -> int:
        return born

    async def read_foregrounds(self, panes: Iterable[int], *, afresh: bool = False) -> bool:
        return True


def _variable(entry: str) -> tuple[str, str]:
    """Agents' environments are much alike, so they share their strings."""
    name, _, value = entry.partition("=")
    return _shared(name), _shared(value)


@lru_cache(maxsize=512)
def _shared(text: str) -> str:
    return text


def _read(path: str) -> bytes:
    try:
        with open(path, "rb", buffering=0) as file:
            return file.readall()
    except OSError:
        return b""


def _list(folder: str) -> list[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def _is_writable(link: str) -> bool:
    """Return whether a descriptor is open for writing, which the mode of its link shows."""
    try:
        return bool(os.lstat(link).st_mode & stat.S_IWUSR)
    except OSError:
        return False


def _link(path: str) -> str | None:
    try:
        return os.readlink(path)
    except OSError:
        return None
