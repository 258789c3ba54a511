"""Fetches the monitor's data from the sidecar on background threads, so that no key waits."""

from __future__ import annotations

import threading
import time
from collections.abc import Callable
from dataclasses import dataclass, field

from tmux_agents.client.observer import AgentDetails, Observer, OverviewRow, PaneScreen
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import State
from tmux_agents.ui.monitor.history import PAGE, History
from tmux_agents.ui.monitor.screen_feed import ScreenFeed

# A busy agent's details change without an event, and history expires without one.
_BUSY_SECONDS, _QUIET_SECONDS = 1.0, 30.0
_BURST_SECONDS = 0.1


@dataclass(frozen=True)
class Focus:
    """The ids of the agents whose details and whose screen are being shown."""

    details: str | None = None
    screen: str | None = None
    # Whether the user is typing into that screen.
    typing: bool = False


@dataclass(frozen=True)
class FeedUpdate:
    live: list[OverviewRow]
    history: History = field(default_factory=History)
    focus: Focus = Focus()
    details: AgentDetails | None = None


News = FeedUpdate | PaneScreen | Failure


def fetch(observer: Observer, focus: Focus, depth: int, last: FeedUpdate) -> FeedUpdate:
    """Fetch what is shown. `depth` says how many exited agents are needed."""
    live, revision = observer.overview()
    history = last.history.updated(observer, revision, depth)
    details = None
    if focus.details:
        # An exited agent's details are read from its record, which no longer changes.
        settled = last.details and last.details.agent.state is State.EXITED
        known = (
            settled
            and last.focus.details == focus.details
            and history.revision == last.history.revision
        )
        details = last.details if known else _details(observer, focus.details)
    return FeedUpdate(live, history, focus, details)


def _details(observer: Observer, agent_id: str) -> AgentDetails | None:
    try:
        return observer.details(agent_id)
    except Failure as failure:
        # A launch that fails leaves no agent behind.
        if failure.code == "not_found":
            return None
        raise


class Feed:
    def __init__(
        self, observer: Observer, first: FeedUpdate, deliver: Callable[[News], object]
    ) -> None:
        self._observer, self._deliver = observer, deliver
        self._first, self._focus, self._depth = first, Focus(), PAGE
        self._stale = threading.Event()
        self._screen_feed: ScreenFeed | None = None

    def start(self) -> None:
        for job in (self._listen, self._refresh):
            # Quitting must not wait for a sidecar that hangs.
            threading.Thread(target=job, daemon=True).start()

    def look_at(self, focus: Focus, depth: int) -> None:
        before, depth_before = self._focus, self._depth
        self._focus, self._depth = focus, depth
        if (focus.details, depth) != (before.details, depth_before):
            self._stale.set()
        if (focus.screen, focus.typing) != (before.screen, before.typing):
            if self._screen_feed:
                self._screen_feed.close()
            self._screen_feed = None
            if focus.screen:
                stream = self._observer.screen_stream(focus.screen, typing=focus.typing)
                self._screen_feed = ScreenFeed(stream, self._deliver)

    def _listen(self) -> None:
        while True:
            try:
                self._observer.watch(self._stale.set)
            except (Failure, OSError):
                # The refresh thread will hit the same error, and report it.
                self._stale.set()
            time.sleep(_BUSY_SECONDS)

    def _refresh(self) -> None:
        last = self._first
        while True:
            self._stale.clear()
            pause = _BUSY_SECONDS
            try:
                last = fetch(self._observer, self._focus, self._depth, last)
            except Failure as failure:
                self._deliver(failure)
            except OSError as error:
                self._deliver(Failure("internal", str(error)))
            else:
                self._deliver(last)
                pause = _pause_after(last)
            time.sleep(_BURST_SECONDS)
            self._stale.wait(pause - _BURST_SECONDS)


def _pause_after(snapshot: FeedUpdate) -> float:
    agent = snapshot.details.agent if snapshot.details else None
    busy = agent and (agent.state is State.RUNNING or agent.background)
    return _BUSY_SECONDS if busy else _QUIET_SECONDS
