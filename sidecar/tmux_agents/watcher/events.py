"""The stream of changes that `watch` prints."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

Event = dict[str, object]


def event(kind: str, **fields: object) -> Event:
    return {"t": kind, "time": round(time.time(), 3), **fields}


class Events:
    def __init__(self) -> None:
        self._listeners: list[Callable[[Event], None]] = []

    def emit(self, kind: str, **fields: object) -> None:
        for listener in list(self._listeners):
            listener(event(kind, **fields))

    @contextmanager
    def heard_by(self, listener: Callable[[Event], None]) -> Iterator[None]:
        self._listeners.append(listener)
        try:
            yield
        finally:
            self._listeners.remove(listener)
