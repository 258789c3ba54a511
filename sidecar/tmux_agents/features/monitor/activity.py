"""What an agent is doing and has done, in a few words. Made by rule, with no model."""

from __future__ import annotations

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.conversation import Conversation
from tmux_agents.core.states import State


def now_of(agent: AgentInfo, conversation: Conversation) -> str | None:
    current = conversation.doing or conversation.prompt
    if agent.state is State.BLOCKED:
        about = current if agent.reason in ("permission", "question") else None
        needs = f"needs you ({agent.reason})" if agent.reason else "needs you"
        return f"{needs}: {about}" if about else needs
    if agent.state is State.RUNNING:
        return ": ".join(filter(None, (agent.detail, current))) or None
    if agent.state is State.COMPLETE and conversation.recent:
        return conversation.recent[-1].result or conversation.task
    if agent.state is State.ERROR:
        return ": ".join(filter(None, ("failed", agent.detail or conversation.prompt)))
    return conversation.task
