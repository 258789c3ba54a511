"""Decides when a quota's share is news: once for each account, window and threshold."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass

from tmux_agents.features.quotas.readings import Quota

HIGH, NEARLY_FULL = 80, 95
# The reset time of one window can differ by this many seconds between two readings.
_JITTER = 600


@dataclass(frozen=True)
class Crossing:
    """The share of one window has reached a threshold."""

    # The account, the model and the length, which the next window has too.
    window: str
    resets_at: int
    threshold: int

    def is_in(self, quota: Quota) -> bool:
        """Return whether the quota is of this very window, and not of the next."""
        return self.window == _window(quota) and abs(self.resets_at - quota.resets_at) <= _JITTER


def threshold_reached(used_percent: float) -> int | None:
    return next((each for each in (NEARLY_FULL, HIGH) if used_percent >= each), None)


def new_crossing(quota: Quota, told: Iterable[Crossing]) -> Crossing | None:
    """Return the highest threshold that the quota has reached, unless that is known already."""
    threshold = threshold_reached(quota.used_percent) or 0
    known = max((each.threshold for each in told if each.is_in(quota)), default=0)
    return Crossing(_window(quota), quota.resets_at, threshold) if threshold > known else None


def still_needed(told: Iterable[Crossing], now: float) -> list[Crossing]:
    """Drop the crossings that no later reading can repeat."""
    return [each for each in told if each.resets_at + _JITTER >= now]


def _window(quota: Quota) -> str:
    return f"{quota.account}\t{quota.model or ''}\t{quota.window_minutes}"
