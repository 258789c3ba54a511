"""Ranks agents by how urgently they need the user."""

from __future__ import annotations

from collections.abc import Iterable

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.states import State

_LEAST_URGENT = 4


def rank(agent: AgentInfo) -> int:
    if agent.state is State.COMPLETE and agent.unseen:
        return 2
    return {State.BLOCKED: 0, State.ERROR: 1, State.RUNNING: 3}.get(agent.state, _LEAST_URGENT)


def by_need(agents: Iterable[AgentInfo]) -> list[AgentInfo]:
    return sorted(agents, key=lambda agent: (rank(agent), agent.since, agent.name))


def needs_user(agent: AgentInfo) -> bool:
    return rank(agent) <= 2 or agent.attention
