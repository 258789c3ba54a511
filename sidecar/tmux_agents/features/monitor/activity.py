"""What an agent is doing and has done, in a few words. Made by rule, with no model."""

from __future__ import annotations

from tmux_agents.core.conversation import Conversation
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.states import State


def now_of(verdict: Verdict, conversation: Conversation) -> str | None:
    current = conversation.doing or conversation.prompt
    if verdict.state is State.BLOCKED:
        about = current if verdict.reason in ("permission", "question") else None
        needs = f"needs you ({verdict.reason})" if verdict.reason else "needs you"
        return f"{needs}: {about}" if about else needs
    if verdict.state is State.RUNNING:
        return current
    if verdict.state is State.COMPLETE and conversation.recent:
        return conversation.recent[-1].result or conversation.task
    if verdict.state is State.ERROR:
        return "failed" + (f": {conversation.prompt}" if conversation.prompt else "")
    return conversation.task
