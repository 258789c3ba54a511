"""Reads the conversation of an agent that has exited. The store holds none of its text."""

from __future__ import annotations

from tmux_agents.agents.config import Config
from tmux_agents.core.conversation import Conversation
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.store.agent_rows import StoredAgent


async def past_conversation(config: Config, row: StoredAgent) -> Conversation:
    profile = config.profiles.get(row.info.kind)
    if not (profile and profile.adapter and row.origin.records):
        return Conversation()
    past = await in_own_thread(profile.adapter.past, row.origin.home or "", row.origin.records[-1])
    return past.conversation if past else Conversation()
