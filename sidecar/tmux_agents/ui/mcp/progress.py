"""Tells the client that a call is still alive, since some give up on one that stays silent."""

from __future__ import annotations

import itertools
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_GAP = 5


@contextmanager
def reporting_progress(token: object, write: Callable[[object], None]) -> Iterator[None]:
    """Report the seconds spent in this block, if the client gave a token to report under."""
    if type(token) not in (str, int):
        yield
        return
    over = threading.Event()

    def report() -> None:
        for seconds in itertools.count(_GAP, _GAP):
            if over.wait(_GAP):
                return
            params = {"progressToken": token, "progress": seconds}
            write({"jsonrpc": "2.0", "method": "notifications/progress", "params": params})

    reporter = threading.Thread(target=report, daemon=True)
    reporter.start()
    try:
        yield
    finally:
        over.set()
        # No notification may follow the call's result.
        reporter.join()
