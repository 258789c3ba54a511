"""Says what a forked agent will still do by itself, since a fork changes nothing about that."""

from __future__ import annotations

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.decide import IN_A_TURN
from tmux_agents.core.text import counted

SHARING = "both may change the same files"


def later_work(agent: AgentInfo) -> str | None:
    """Return a sentence, with no full stop, or None if it will do nothing until it is asked."""
    parts = []
    if agent.will_continue:
        when = " when its limit resets" if agent.resets_at else ""
        parts.append(f"will continue by itself{when}")
    elif agent.state in IN_A_TURN:
        parts.append("is still in its turn")
    if agent.queued:
        parts.append(f"has {counted(agent.queued, 'message')} waiting")
    return f"{agent.name} {', and '.join(parts)}" if parts else None
