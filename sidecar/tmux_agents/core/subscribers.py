"""A list of callbacks that any number of features can join."""

from __future__ import annotations

import logging
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Generic, ParamSpec

log = logging.getLogger(__name__)

_P = ParamSpec("_P")


class Subscribers(Generic[_P]):
    """The callbacks for one event. Its type parameter lists the arguments that they get.

    They are called at once, in the order in which they subscribed, so they must be quick.
    """

    def __init__(self) -> None:
        self._callbacks: list[Callable[_P, object]] = []

    def subscribe(self, callback: Callable[_P, object]) -> None:
        self._callbacks.append(callback)

    @contextmanager
    def subscribed(self, callback: Callable[_P, object]) -> Iterator[None]:
        """Subscribe only until the block ends."""
        self.subscribe(callback)
        try:
            yield
        finally:
            self._callbacks.remove(callback)

    def announce(self, *args: _P.args, **kwargs: _P.kwargs) -> None:
        """Call each subscriber. A fault in one is logged, so that it cannot freeze a badge."""
        for callback in list(self._callbacks):
            try:
                callback(*args, **kwargs)
            except Exception:
                log.exception("a subscriber failed")
