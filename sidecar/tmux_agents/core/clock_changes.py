"""Times that were noted before the clock was set back."""

from __future__ import annotations

from dataclasses import replace

from tmux_agents.core.evidence import Verdict

# A time is noted a little after `now` was, or in whole seconds, without any jump.
_SLACK = 5.0


def is_ahead(moment: float, now: float) -> bool:
    """Such a time lies in the past all the same, and nothing may wait for it."""
    return moment > now + _SLACK


def set_back(verdict: Verdict, seconds: float) -> Verdict:
    """The same verdict by the new clock."""
    return replace(
        verdict,
        since=verdict.since - seconds,
        interrupted_at=verdict.interrupted_at and verdict.interrupted_at - seconds,
        cleared_at=verdict.cleared_at and verdict.cleared_at - seconds,
    )
