"""Runs work that may take long, such as another program or a search of the disk."""

from __future__ import annotations

import asyncio
import contextlib
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import ParamSpec, TypeVar

_P = ParamSpec("_P")
_T = TypeVar("_T")


async def in_own_thread(work: Callable[_P, _T], /, *args: _P.args, **kwargs: _P.kwargs) -> _T:
    """Like `asyncio.to_thread`, whose few threads must stay free for the calls to tmux.

    The process does not wait for this thread when it ends, so a successor can take over at once.
    """
    outcome: Future[_T] = Future()
    outcome.set_running_or_notify_cancel()

    def run() -> None:
        try:
            outcome.set_result(work(*args, **kwargs))
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(outcome)


def from_any_thread(callback: Callable[[_T], object]) -> Callable[[_T], None]:
    """Wrap a callback so that slow work can call it, and it runs in the present event loop."""
    loop = asyncio.get_running_loop()

    def call(value: _T) -> None:
        # The loop refuses calls once it has closed.
        with contextlib.suppress(RuntimeError):
            loop.call_soon_threadsafe(callback, value)

    return call
