"""Shares the work on a list with one forked process, to use a second core."""

from __future__ import annotations

import os
import pickle
import signal
from collections.abc import Callable, Iterator, Sequence
from typing import NoReturn, TypeVar

_Item = TypeVar("_Item")
_Result = TypeVar("_Result")


def map_in_two_processes(
    work: Callable[[_Item], _Result], items: Sequence[_Item]
) -> Iterator[_Result]:
    """Yield the results in order. The caller must have no other threads.

    A pool from the standard library would need a third process, and its workers can outlive a
    parent that was killed. This child ends at its next result, and if it dies, we do its share.
    """
    reading, writing = os.pipe()
    try:
        child = os.fork()
    except OSError:
        child = None
    if child == 0:
        os.close(reading)
        _work_as_child(work, items[1::2], writing)
    os.close(writing)
    try:
        with open(reading, "rb") as results:
            for index, item in enumerate(items):
                try:
                    result = pickle.load(results) if index % 2 else work(item)
                except (EOFError, pickle.UnpicklingError):
                    result = work(item)
                yield result
    finally:
        if child:
            os.kill(child, signal.SIGKILL)
            os.waitpid(child, 0)


def _work_as_child(work: Callable[[_Item], object], items: Sequence[_Item], pipe: int) -> NoReturn:
    try:
        with open(pipe, "wb") as results:
            for item in items:
                pickle.dump(work(item), results)
                results.flush()
    finally:
        # It must not return into the parent's code, or flush the parent's buffers.
        os._exit(0)
