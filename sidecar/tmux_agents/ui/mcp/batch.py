"""Collects the responses to a JSON-RPC batch, which revision 2025-03-26 of MCP allows."""

from __future__ import annotations

import threading
from collections.abc import Callable


class Batch:
    def __init__(self, size: int, write: Callable[[object], None]) -> None:
        self._left, self._write = size, write
        self._responses: list[object] = []
        self._lock = threading.Lock()

    def respond(self, response: object | None) -> None:
        """Take one message's response, or None if it gets none. The last one sends them all."""
        with self._lock:
            self._left -= 1
            if response is not None:
                self._responses.append(response)
            if self._responses and not self._left:
                self._write(self._responses)
