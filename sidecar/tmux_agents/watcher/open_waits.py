"""The requests in which one agent is waiting for the sidecar's answer."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import contextmanager


class OpenWaits:
    def __init__(self, last_ended: float = 0.0) -> None:
        self.last_ended = last_ended
        self._open: set[object] = set()

    def __bool__(self) -> bool:
        return bool(self._open)

    @contextmanager
    def one_more(self) -> Iterator[None]:
        wait = object()
        self._open.add(wait)
        try:
            yield
        finally:
            if wait in self._open:
                self._open.remove(wait)
                self.last_ended = time.time()

    def forget(self) -> None:
        """Stop counting the open waits, because the turn that they belong to was cut short.

        An agent need not cancel its calls when that happens.
        """
        self._open.clear()
        self.last_ended = 0.0
