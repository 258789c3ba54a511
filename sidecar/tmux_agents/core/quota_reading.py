"""What an agent has recorded about one window of its plan's allowance."""

from __future__ import annotations

from dataclasses import dataclass, replace

# In seconds. No plan has a longer window, and no clock is further off than a day.
_LONGEST_WINDOW = 366 * 86400
_CLOCK_ERROR = 86400


@dataclass(frozen=True)
class QuotaReading:
    at: float
    window_minutes: int
    used_percent: float
    resets_at: float
    # The vendor's id for a limit that covers only some models, and its name for those.
    limit_id: str | None = None
    model: str | None = None
    # It comes from a refusal, and the agent records nothing if the limit is lifted early.
    is_refusal: bool = False
    # The tokens that its conversation had used by then.
    tokens: int = 0

    @property
    def window(self) -> tuple[str, int]:
        """What tells this window from the account's others."""
        return self.limit_id or "", self.window_minutes

    def repeats(self, earlier: QuotaReading) -> bool:
        """Codex 0.144 records its last reading again when it is interrupted, however old it is."""
        return not self.is_refusal and replace(self, at=earlier.at) == earlier

    def holds_at(self, moment: float) -> bool:
        """Return whether the reset is still to come, and near enough to be this window's."""
        length = self.window_minutes * 60
        return 0 < length <= _LONGEST_WINDOW and 0 < self.resets_at - moment < length + _CLOCK_ERROR
