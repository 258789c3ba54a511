"""Fetches the monitor's data from the sidecar on background threads, so that no key waits."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass

from tmux_agents.client.observer import AgentDetails, Observer, OverviewRow
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import State

# A screen and a tool call change without an event, and history expires without one.
_SCREEN_SECONDS, _BUSY_SECONDS, _QUIET_SECONDS = 0.25, 1.0, 30.0
_BURST_SECONDS = 0.1


@dataclass(frozen=True)
class Focus:
    """The ids of the agents whose details and whose screen are being shown."""

    details: str | None = None
    screen: str | None = None


@dataclass(frozen=True)
class FeedUpdate:
    rows: list[OverviewRow]
    focus: Focus = Focus()
    details: AgentDetails | None = None
    screen: str | None = None


class Feed:
    def __init__(
        self, observer: Observer, deliver: Callable[[FeedUpdate | Failure], object]
    ) -> None:
        self._observer, self._deliver = observer, deliver
        self._focus = Focus()
        self._stale = threading.Event()

    def start(self) -> None:
        for job in (self._listen, self._refresh):
            # Quitting must not wait for a sidecar that hangs.
            threading.Thread(target=job, daemon=True).start()

    def look_at(self, focus: Focus) -> None:
        if focus != self._focus:
            self._focus = focus
            self._stale.set()

    def _listen(self) -> None:
        while True:
            try:
                self._observer.watch(self._stale.set)
            except (Failure, OSError):
                # The refresh thread will hit the same error, and report it.
                self._stale.set()
            time.sleep(_BUSY_SECONDS)

    def _refresh(self) -> None:
        last = FeedUpdate([])
        while True:
            self._stale.clear()
            pause = _BUSY_SECONDS
            try:
                last = self._fetch(self._focus, last)
            except Failure as failure:
                self._deliver(failure)
            except OSError as error:
                self._deliver(Failure("internal", str(error)))
            else:
                self._deliver(last)
                pause = _pause_after(last)
            time.sleep(_BURST_SECONDS)
            self._stale.wait(pause - _BURST_SECONDS)

    def _fetch(self, focus: Focus, last: FeedUpdate) -> FeedUpdate:
        rows = self._observer.overview()
        details = None
        if agent := next((s.agent for s in rows if s.agent.id == focus.details), None):
            # An exited agent's details are read from its record, which no longer changes.
            settled = last.details and last.details.agent.state is State.EXITED
            known = settled and last.focus == focus and agent.state is State.EXITED
            details = last.details if known else self._observer.details(agent.id)
        screen = self._observer.screen(focus.screen) if focus.screen else None
        return FeedUpdate(rows, focus, details, screen)


def _pause_after(snapshot: FeedUpdate) -> float:
    if snapshot.focus.screen:
        return _SCREEN_SECONDS
    agents = (row.agent for row in snapshot.rows)
    busy = any(a.state in (State.RUNNING, State.BLOCKED) or a.background for a in agents)
    return _BUSY_SECONDS if busy else _QUIET_SECONDS
