"""Marks a folder as busy while a program works on it, even if the sidecar ends meanwhile."""

from __future__ import annotations

import contextlib
import fcntl
import os
import time
from collections.abc import Iterator, Mapping, Sequence

from tmux_agents.host.programs import RunResult, Watch, run

# This shell's input is the lock. The program does not inherit it, so a server that the program
# leaves running does not keep the folder busy.
_HOLDER = ("/bin/sh", "-c", '"$@" </dev/null; exit', "sh")


def run_marking_busy(
    folder: str,
    argv: Sequence[str],
    cwd: str,
    environment: Mapping[str, str],
    timeout: float,
    watch: Watch | None = None,
) -> RunResult:
    with marked_busy(folder) as lock:
        return run([*_HOLDER, *argv], cwd, environment, timeout, lock, watch)


@contextlib.contextmanager
def marked_busy(folder: str) -> Iterator[int]:
    with _opened(folder) as lock:
        # Some file systems have no locks.
        with contextlib.suppress(OSError):
            fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
        yield lock


def is_busy(folder: str) -> bool:
    with _opened(folder) as lock:
        return os.path.isdir(folder) and _is_locked(lock)


def wait_while_busy(folder: str, timeout: float) -> None:
    deadline = time.monotonic() + timeout
    with _opened(folder) as lock:
        while _is_locked(lock) and time.monotonic() < deadline:
            time.sleep(0.1)


def _is_locked(lock: int) -> bool:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        return isinstance(error, BlockingIOError)
    return False


@contextlib.contextmanager
def _opened(folder: str) -> Iterator[int]:
    descriptor = os.open(folder if os.access(folder, os.R_OK) else os.devnull, os.O_RDONLY)
    try:
        yield descriptor
    finally:
        os.close(descriptor)
