"""What no single screen says of its last turn: that it repeats the one before, or was cut short."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tmux_agents.core.evidence import Verdict
from tmux_agents.core.screens.reading import Reading
from tmux_agents.core.states import Composer, Ending, State


@dataclass(frozen=True)
class TurnCount:
    fingerprint: str = ""
    # The line where that turn ends, counted from the start of the pane's history.
    line: int | None = None
    repeats: int = 0
    cut_short: bool = False

    @staticmethod
    def before(verdict: Verdict) -> TurnCount:
        """As an earlier sidecar left it."""
        fingerprint, *repeats = (verdict.resting_screen or "").split("+")
        cut_short = verdict.interrupted_at is not None
        return TurnCount(fingerprint, None, int("".join(repeats) or 0), cut_short)

    def after(
        self, reading: Reading, history: int, *, steady: bool, interrupting: bool
    ) -> TurnCount:
        """`steady` is False where lines can move with no new turn, as after a resize."""
        if reading.state is State.RUNNING:
            return replace(self, cut_short=False)
        if not reading.last_turn:
            return self
        line = history + reading.turn_row
        if reading.last_turn != self.fingerprint:
            return TurnCount(reading.last_turn, line, 0, interrupting)
        # A draft's redraw can push a copy of the screen into the history.
        is_empty = reading.composer is Composer.EMPTY
        if steady and is_empty and self.line is not None and line > self.line:
            return TurnCount(self.fingerprint, line, self.repeats + 1, interrupting)
        return replace(self, line=line, cut_short=self.cut_short or interrupting)

    def applied_to(self, reading: Reading) -> Reading:
        if not reading.last_turn or reading.last_turn != self.fingerprint:
            return reading
        cut_short = self.cut_short and reading.ending is Ending.FINISHED
        return replace(
            reading,
            last_turn=reading.last_turn + f"+{self.repeats}" * bool(self.repeats),
            ending=Ending.INTERRUPTED if cut_short else reading.ending,
        )
