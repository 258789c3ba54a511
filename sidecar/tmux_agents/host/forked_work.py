"""Shares work with forked copies of this process. The caller must have no other threads.

A pool from the standard library would need one more process, and its workers can outlive a parent
that was killed. These children end after their present piece of work.
"""

from __future__ import annotations

import contextlib
import gc
import os
import pickle
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NoReturn, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")
# The numbers wait in a pipe, and each process takes the next. This many fit into any pipe.
MOST_STEPS = 2000
# Each needs about 10 MiB of its own.
_MOST_PROCESSES = 4


def map_in_two_processes(
    work: Callable[[_Item], _Result], items: Sequence[_Item]
) -> Iterator[_Result]:
    """Yield the results in order. If the child dies, we do its share."""
    reading, writing = os.pipe()

    def every_second_item() -> None:
        os.close(reading)
        with open(writing, "wb") as results:
            for item in items[1::2]:
                pickle.dump(work(item), results)
                results.flush()

    with _children(1, every_second_item), open(reading, "rb") as results:
        os.close(writing)
        for index, item in enumerate(items):
            try:
                result = pickle.load(results) if index % 2 else work(item)
            except (EOFError, pickle.UnpicklingError):
                result = work(item)
            yield result


@contextlib.contextmanager
def shared_steps(count: int, work: Callable[[Iterable[int]], object]) -> Iterator[Iterable[int]]:
    """Run `work` on step numbers in child processes, and give the caller its own share of them.

    A child that fails says nothing, so the caller must check what is left undone.
    """
    waiting, filling = os.pipe()
    os.write(filling, b"".join(number.to_bytes(2, "big") for number in range(count)))
    os.close(filling)
    parent, processes = os.getpid(), min(_MOST_PROCESSES, os.cpu_count() or 1, count)

    def numbers() -> Iterator[int]:
        while parent in (os.getpid(), os.getppid()) and (taken := os.read(waiting, 2)):
            yield int.from_bytes(taken, "big")

    try:
        with _children(processes - 1, lambda: work(numbers())):
            yield numbers()
    finally:
        os.close(waiting)


@contextlib.contextmanager
def _children(count: int, work: Callable[[], object]) -> Iterator[None]:
    """Start as many as can be started. The end waits for them, or after an exception kills them."""
    started = []
    # A collection would touch every object, and so give each child its own copy.
    gc.freeze()
    try:
        for _ in range(count):
            with contextlib.suppress(OSError):
                started.append(os.fork() or _work_as_child(work))
        yield
    except BaseException:
        for child in started:
            os.kill(child, signal.SIGKILL)
        raise
    finally:
        for child in started:
            with contextlib.suppress(ChildProcessError):
                os.waitpid(child, 0)


def _work_as_child(work: Callable[[], object]) -> NoReturn:
    try:
        work()
    finally:
        # It must not return into the parent's code, or flush the parent's buffers.
        os._exit(0)
