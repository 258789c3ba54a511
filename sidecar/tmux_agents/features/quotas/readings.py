"""Works out an account's quotas from what its conversations have recorded."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

from tmux_agents.core.clock_changes import is_ahead
from tmux_agents.core.conversation import Conversation
from tmux_agents.core.quota_reading import QuotaReading


@dataclass(frozen=True)
class Quota:
    """One window of one account. The fields are those of the JSON that users get."""

    kind: str
    # The agent's config folder.
    account: str
    window_minutes: int
    used_percent: float
    resets_at: int
    # The model or the family, if the limit covers only that.
    model: str | None = None
    recorded_at: int = 0


@dataclass
class AccountReadings:
    """Keeps the latest reading of each window, in whatever order the conversations come."""

    kind: str
    account: str
    _latest: dict[tuple[str, int], QuotaReading] = field(default_factory=dict)
    # For each model, when the last turn began that got a reply.
    _served_at: dict[str, float] = field(default_factory=dict)

    def take_in(self, conversation: Conversation, now: float) -> None:
        for reading in conversation.quotas:
            known = self._latest.get(reading.window)
            if known is None or _rank(reading.at, now) >= _rank(known.at, now):
                self._latest[reading.window] = reading
        if conversation.replied and conversation.began and not is_ahead(conversation.began, now):
            model = conversation.noted.model or ""
            self._served_at[model] = max(self._served_at.get(model, 0), conversation.began)

    def quotas(self, now: float) -> list[Quota]:
        """List the windows that have not reset, with those for all models and the short first."""
        return [
            Quota(
                self.kind,
                self.account,
                reading.window_minutes,
                reading.used_percent,
                math.ceil(reading.resets_at),
                reading.model,
                int(reading.at),
            )
            for _, reading in sorted(self._latest.items())
            if reading.holds_at(now) and not self._is_lifted(reading, now)
        ]

    def _is_lifted(self, reading: QuotaReading, now: float) -> bool:
        """A reply after a refusal shows that the user has changed their plan or their account."""
        return reading.is_refusal and any(
            reading.at < began and not is_ahead(began, now)
            for model, began in self._served_at.items()
            if reading.model is None or reading.model in model
        )


def _rank(at: float, now: float) -> tuple[bool, float]:
    """A time in the future is from before the clock was set back, so it is the older one."""
    return not is_ahead(at, now), at
