"""Shares numbered steps of work between this process and a few copies of it."""

from __future__ import annotations

import contextlib
import gc
import os
import signal
from collections.abc import Callable, Iterable, Iterator

# The numbers wait in a pipe, and each process takes the next. This many fit into any pipe.
MOST_STEPS = 2000
# Each needs about 10 MiB of its own.
_MOST_PROCESSES = 4


@contextlib.contextmanager
def shared_steps(count: int, work: Callable[[Iterable[int]], object]) -> Iterator[Iterable[int]]:
    """Run `work` in child processes, and give the caller its own share. The end waits for them.

    A child that fails says nothing, so the caller must check what is left undone. The caller must
    have no threads, and no open database.
    """
    waiting, filling = os.pipe()
    os.write(filling, b"".join(number.to_bytes(2, "big") for number in range(count)))
    os.close(filling)
    parent, children = os.getpid(), []

    def numbers() -> Iterator[int]:
        while parent in (os.getpid(), os.getppid()) and (taken := os.read(waiting, 2)):
            yield int.from_bytes(taken, "big")

    # A collection would touch every object, and so give each child its own copy.
    gc.freeze()
    try:
        for _ in range(min(_MOST_PROCESSES, os.cpu_count() or 1, count) - 1):
            with contextlib.suppress(OSError):
                children.append(_start(lambda: work(numbers())))
        yield numbers()
    except BaseException:
        for child in children:
            os.kill(child, signal.SIGKILL)
        raise
    finally:
        os.close(waiting)
        for child in children:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(child, 0)


def _start(work: Callable[[], object]) -> int:
    if child := os.fork():
        return child
    try:
        work()
    finally:
        os._exit(0)
