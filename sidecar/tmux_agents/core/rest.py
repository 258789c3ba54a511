"""Whether an agent is between turns."""

from __future__ import annotations

from tmux_agents.core.evidence import Verdict
from tmux_agents.core.states import State

# An agent that has rested this long has nothing left in its own queue.
_DRAINED = 1.5
_AT_REST = (State.IDLE, State.COMPLETE, State.ERROR)


def is_at_rest(verdict: Verdict) -> bool:
    """Codex also takes a prompt while its goal is paused."""
    return (verdict.state in _AT_REST or verdict.reason == "goal") and verdict.recheck is None


def time_to_drain(verdict: Verdict, now: float) -> float | None:
    """Return how much longer its own queue may start a turn, or None if it is not at rest."""
    return max(0, min(verdict.since + _DRAINED - now, _DRAINED)) if is_at_rest(verdict) else None
