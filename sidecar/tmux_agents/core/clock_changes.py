"""Handles timestamps that were taken before the system clock was set back."""

from __future__ import annotations

from dataclasses import replace

from tmux_agents.core.evidence import Verdict

# A timestamp can be slightly ahead with no clock change: it may be taken after `now`, or rounded.
_SLACK = 5.0


def is_ahead(moment: float, now: float) -> bool:
    """Return whether a timestamp is in the future, which means that the clock was set back.

    The moment has really passed, so nothing may wait for it.
    """
    return moment > now + _SLACK


def set_back(verdict: Verdict, seconds: float) -> Verdict:
    """Return the verdict with its timestamps moved back by `seconds`."""
    return replace(
        verdict,
        since=verdict.since - seconds,
        interrupted_at=verdict.interrupted_at and verdict.interrupted_at - seconds,
        failed_at=verdict.failed_at and verdict.failed_at - seconds,
        cleared_at=verdict.cleared_at and verdict.cleared_at - seconds,
    )
