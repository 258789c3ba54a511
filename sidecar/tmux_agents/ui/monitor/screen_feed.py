"""Receives one agent's screen from the sidecar, on a background thread, each time it changes."""

from __future__ import annotations

import contextlib
import threading
from collections.abc import Callable

from tmux_agents.client.observer import PaneScreen, ScreenStream
from tmux_agents.core.errors import Failure

_RETRY_SECONDS = 1.0


class ScreenFeed:
    def __init__(self, stream: ScreenStream, deliver: Callable[[PaneScreen], object]) -> None:
        self._stream, self._deliver = stream, deliver
        self._closed = threading.Event()
        threading.Thread(target=self._receive, daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._stream.close()

    def _receive(self) -> None:
        while not self._closed.is_set():
            # The feed of the agents hits the same errors, and reports them.
            with contextlib.suppress(Failure, OSError):
                self._stream.read(self._pass_on)
                return
            self._closed.wait(_RETRY_SECONDS)

    def _pass_on(self, screen: PaneScreen) -> None:
        if not self._closed.is_set():
            self._deliver(screen)
