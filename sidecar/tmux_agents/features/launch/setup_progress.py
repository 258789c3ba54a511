"""Shows what a worktree's set-up prints, to the caller and in the status line."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Callable, Iterator

from tmux_agents.core.protocol import Answer
from tmux_agents.core.text import one_line, redact, shorten
from tmux_agents.host.slow_work import from_any_thread
from tmux_agents.watcher.badges import Notice
from tmux_agents.watcher.publisher import Publisher

# Each change of the notice repaints every client.
_BETWEEN_NOTICES = 0.5


class SetupProgress:
    """Only a caller without a terminal of its own, such as the menu, gives a `publisher`."""

    def __init__(self, stream: Callable[[Answer], None], publisher: Publisher | None) -> None:
        self._stream, self._publisher = stream, publisher
        self._loop = asyncio.get_running_loop()
        self._latest: dict[str, str] = {}
        self._timer: asyncio.TimerHandle | None = None
        self._shown_at = 0.0

    @contextlib.contextmanager
    def of(self, branch: str) -> Iterator[Callable[[str], None]]:
        """Yield a function that takes the lines of this branch's set-up, from any thread."""
        try:
            yield from_any_thread(lambda line: self._add(branch, one_line(line)))
        finally:
            if self._latest.pop(branch, None):
                self._show()

    def _add(self, branch: str, line: str) -> None:
        if not line:
            return
        self._stream({"branch": branch, "progress": line})
        self._latest.pop(branch, None)
        self._latest[branch] = line
        if self._publisher and self._timer is None:
            delay = self._shown_at + _BETWEEN_NOTICES - time.monotonic()
            self._timer = self._loop.call_later(max(0, delay), self._show)

    def _show(self) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer, self._shown_at, notice = None, time.monotonic(), None
        if self._latest:
            line = redact(next(reversed(self._latest.values()))[:500])
            notice = Notice(f"setup: {shorten(line, 30)}")
        if self._publisher:
            self._publisher.show_notice(f"setup {id(self)}", notice)
