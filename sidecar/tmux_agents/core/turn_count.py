"""Compares successive screens to tell that a turn repeats the last one, or was interrupted."""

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
        """Rebuild the count from the verdict that an earlier sidecar saved."""
        fingerprint, *repeats = (verdict.resting_screen or "").split("+")
        cut_short = verdict.interrupted_at is not None
        return TurnCount(fingerprint, None, int("".join(repeats) or 0), cut_short)

    def after(
        self, reading: Reading, history: int, *, steady: bool, interrupting: bool
    ) -> TurnCount:
        """Return the count after a new reading.

        `steady` is False if lines may have moved without a new turn, as after a resize.
        """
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
            last_turn=f"{reading.last_turn}+{self.repeats}" if self.repeats else reading.last_turn,
            ending=Ending.INTERRUPTED if cut_short else reading.ending,
        )
