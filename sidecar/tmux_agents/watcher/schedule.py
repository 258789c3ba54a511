"""Deciding when to look at a pane: soon after it writes, and never while it is silent."""

from __future__ import annotations

import asyncio
import contextlib
import math
from collections.abc import Iterable, Iterator

from tmux_agents.core.layout import Pane
from tmux_agents.host.watches import Watches

# A quiet pane is read this long after it writes, when the frame is complete.
_SETTLE = 0.03
# A pane that keeps writing is read on a tick that all such panes share, hence with one fork...
_TICK = 1.0
_TICK_IN_A_TURN = 3.0
# ...and once more when it has been silent for this long, which is how a turn ends.
_SILENCE = 0.2


class Schedule:
    def __init__(self, watches: Watches) -> None:
        self._loop = asyncio.get_running_loop()
        self._watches = watches.terminals(self._written, self.rescan)
        self._polling = watches.polling
        self._wake = asyncio.Event()
        self._timer: asyncio.TimerHandle | None = None
        self._listening: asyncio.TimerHandle | None = None
        self._due: dict[str, float] = {}
        self._rescan = True
        self._publish = False
        self._ttys: dict[str, str] = {}
        self._busy: set[str] = set()
        self._unread: set[str] = set()
        # Busy panes that were read since the last listen, too recently to count as silent.
        self._just_read: set[str] = set()
        self._in_a_turn: set[str] = set()
        self._not_before: dict[str, float] = {}
        # The panes whose screens people are watching, each with the pace that its watcher wants.
        self._followed: list[tuple[str, float]] = []
        self._listening_closely: asyncio.TimerHandle | None = None
        # Panes whose terminal cannot be watched, as when inotify's limit is reached.
        self.unwatched: set[str] = set()
        # Set when anything turns out to need polling.
        self.blinded = asyncio.Event()

    def rescan(self) -> None:
        """List the panes again, because they or their options may have changed."""
        self._rescan = True
        self._wake.set()

    def publish(self) -> None:
        """Publish again without reading any pane, because there is something new to show."""
        self._publish = True
        self._wake.set()

    def ask_for_polling(self) -> None:
        """Something cannot be watched, so the periodic checks must start polling."""
        self.blinded.set()

    def note_polled(self) -> None:
        self.blinded.clear()

    def look(self, pane: str, after: float = 0.0) -> None:
        self._look_at(pane, self._loop.time() + after)

    def be_patient(self, pane: str, seconds: float) -> None:
        """For this many seconds, do not read the pane merely because it has written."""
        self._not_before[pane] = math.ceil(self._loop.time() + seconds) if seconds else 0.0

    def expect_output(self, pane: str, *, expected: bool) -> None:
        """Read a pane less often during a turn, when only the end of its output is news."""
        (self._in_a_turn.add if expected else self._in_a_turn.discard)(pane)

    @contextlib.contextmanager
    def following(self, pane: str, pace: float) -> Iterator[None]:
        """Inside this block, read the pane within `pace` seconds of any output."""
        self._followed.append((pane, pace))
        self._plan_close_listening()
        try:
            yield
        finally:
            self._followed.remove((pane, pace))

    def forget(self, pane: str) -> None:
        for table in (self._due, self._ttys, self._not_before):
            table.pop(pane, None)
        for group in (self._busy, self._unread, self._just_read, self._in_a_turn, self.unwatched):
            group.discard(pane)

    async def next(self) -> tuple[set[str], bool]:
        """Sleep until there is work: the panes to look at, and whether to list them all again."""
        while True:
            now = self._loop.time() + 0.002
            panes = {pane for pane, at in self._due.items() if at <= now}
            if panes or self._rescan or self._publish:
                rescan, self._rescan, self._publish = self._rescan, False, False
                for pane in panes:
                    del self._due[pane]
                return panes, rescan
            if self._timer:
                self._timer.cancel()
            if self._due:
                self._timer = self._loop.call_at(min(self._due.values()), self._wake.set)
            self._wake.clear()
            await self._wake.wait()

    def arm(self, panes: Iterable[Pane]) -> None:
        """Watch these panes again. Call it before reading, so that no later write is missed."""
        self._hear()
        for pane in panes:
            self._ttys[pane.id] = pane.tty
            self._due.pop(pane.id, None)
            self._unread.discard(pane.id)
            if pane.id in self._busy:
                self._just_read.add(pane.id)
            self._busy.add(pane.id)
            self._watch(pane.id, busy=True)
        if self._busy and self._listening is None:
            self._listening = self._loop.call_later(_SILENCE, self._listen)
        self._plan_close_listening()

    def retry_watches(self) -> None:
        for pane in self.unwatched - self._busy:
            self._watch(pane, busy=False)
            if pane not in self.unwatched:
                self.look(pane)

    def _listen(self) -> None:
        now = self._loop.time()
        self._hear()
        writing, self._unread = self._unread, set()
        silent, self._just_read = self._busy - writing - self._just_read, set()
        if self._polling:
            # A quiet terminal is polled too seldom for someone who waits for an echo.
            silent.difference_update(pane for pane, _ in self._followed)
        self._busy -= silent
        for pane in writing:
            self._watch(pane, busy=True)
            tick = _TICK_IN_A_TURN if pane in self._in_a_turn else _TICK
            self._after_output(pane, math.ceil(now / tick) * tick)
        for pane in silent:
            self._watch(pane, busy=False)
            if pane in self._due:
                self._after_output(pane, now)
        # One of them may have written between the two watches.
        for pane in silent.intersection(self._hear() if silent else ()):
            self._written(pane)
        self._listening = self._loop.call_later(_SILENCE, self._listen) if self._busy else None

    def _plan_close_listening(self) -> None:
        paces = [pace for pane, pace in self._followed if pane in self._busy]
        if paces and self._listening_closely is None:
            self._listening_closely = self._loop.call_later(min(paces), self._listen_closely)

    def _listen_closely(self) -> None:
        self._listening_closely = None
        self._hear()
        for pane in self._unread.intersection(pane for pane, _ in self._followed):
            self.look(pane)
        self._plan_close_listening()

    def _hear(self) -> list[str]:
        heard = self._watches.heard()
        self._unread.update(self._busy.intersection(heard))
        return heard

    def _watch(self, pane: str, *, busy: bool) -> None:
        if self._watches.arm(pane, self._ttys[pane], busy=busy):
            self.unwatched.discard(pane)
        elif pane not in self.unwatched:
            self.unwatched.add(pane)
            self.ask_for_polling()
            self.rescan()

    def _written(self, pane: str) -> None:
        if pane in self._ttys and pane not in self._busy:
            self._after_output(pane, self._loop.time() + _SETTLE)

    def _after_output(self, pane: str, at: float) -> None:
        if any(pane == followed for followed, _ in self._followed):
            self._look_at(pane, min(at, self._loop.time() + _SETTLE))
        else:
            self._look_at(pane, max(at, self._not_before.get(pane, 0.0)))

    def _look_at(self, pane: str, at: float) -> None:
        if at < self._due.get(pane, math.inf):
            self._due[pane] = at
            self._wake.set()
