"""One agent's screen over time: what it says now, and when it last changed."""

from __future__ import annotations

from collections import deque

from tmux_agents.core.decide import REDRAW
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.screens.classify import classify
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.screens.remote import read_remote
from tmux_agents.core.screens.rules import ScreenRules
from tmux_agents.core.turn_count import TurnCount
from tmux_agents.host.tmux_snapshot import Capture

# Changes to the screen that are closer than this count as one span of activity.
_SPAN_GAP = 3.5


class ScreenHistory:
    def __init__(self) -> None:
        self.capture = Capture(View(""), deaf=False)
        self.reading = Reading()
        self.activity: deque[tuple[float, float]] = deque(maxlen=64)
        self.reading_since = self.resized_at = 0.0
        self._turns: TurnCount | None = None
        self._is_stale = False

    @property
    def changed_at(self) -> float:
        return self.activity[-1][1] if self.activity else 0.0

    def forget(self) -> None:
        """Read the next capture afresh. Until it comes, the present one may still guard a key."""
        self._is_stale = True

    def keep_unread(self, capture: Capture) -> None:
        """Keep a capture that there are no rules to read."""
        self.capture = capture

    def see(
        self,
        capture: Capture,
        rules: ScreenRules,
        now: float,
        verdict: Verdict,
        *,
        remote: bool,
        counts: bool,
        interrupting: bool,
    ) -> None:
        """With `counts`, turns that look alike are told apart here, since no record does it."""
        before = self.capture
        if before.size not in ("", capture.size):
            self.resized_at = now
        scrolled = rules.scrolls and capture.history != before.history
        if capture.view == before.view and not (scrolled or self._is_stale):
            self.capture = capture
            return
        reading = (read_remote if remote else classify)(rules, capture.view)
        self._turns = (self._turns or TurnCount.before(verdict)).after(
            reading,
            capture.history,
            steady=rules.scrolls and now - self.resized_at >= REDRAW,
            interrupting=interrupting and not rules.turn.interrupted,
        )
        reading = self._turns.applied_to(reading) if counts else reading
        if (reading.state, reading.rule is None) != (self.reading.state, self.reading.rule is None):
            self.reading_since = now
        # Together, or a key would be allowed by one screen and guarded by another.
        self.capture, self.reading, self._is_stale = capture, reading, False
        joined = self.activity and now - self.changed_at < _SPAN_GAP
        self.activity.append((self.activity.pop()[0] if joined else now, now))
