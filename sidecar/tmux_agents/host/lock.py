"""The lock that allows only one sidecar for each tmux server.

It is held in two folders: the runtime folder can be removed, and the state folder can be full or
read-only.
"""

from __future__ import annotations

import contextlib
import fcntl
import os
import time

from tmux_agents.host.paths import ServerPaths


def take_lock(paths: ServerPaths, pid: int, born: int) -> bool:
    """Take the lock until this process ends. Return False if another process has it."""
    held = [descriptor for path in _paths(paths) if (descriptor := _open(path)) is not None]
    if not all(map(_take, held)):
        return False
    for descriptor in held:
        with contextlib.suppress(OSError):
            os.ftruncate(descriptor, 0)
            os.write(descriptor, f"{pid} {born}\n".encode())
    return True


def lock_holder(paths: ServerPaths) -> tuple[int, int] | None:
    """Return the pid and start time of the sidecar that holds the lock, even if it is stuck."""
    for path in reversed(_paths(paths)):
        with contextlib.suppress(OSError, ValueError), open(path, "rb") as lock:
            try:
                fcntl.flock(lock, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                pid, born = map(int, lock.read().split())
                return pid, born
    return None


def _paths(paths: ServerPaths) -> list[str]:
    return [os.path.join(folder, "lock") for folder in (paths.state, paths.runtime)]


def _open(path: str) -> int | None:
    for flags in (os.O_RDWR | os.O_CREAT, os.O_RDONLY):
        with contextlib.suppress(OSError):
            return os.open(path, flags, 0o600)
    return None


def _take(descriptor: int) -> bool:
    """Try a few times to lock the file, since `lock_holder` also holds it for an instant."""
    for _ in range(5):
        with contextlib.suppress(BlockingIOError):
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            return True
        time.sleep(0.02)
    return False
