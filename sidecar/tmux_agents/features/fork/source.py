"""Finds the conversation that a fork starts from, and reads it. Nothing here disturbs its agent."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tmux_agents.agents.adapter import PastConversation
from tmux_agents.agents.config_dirs import ConfigDir
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.conversation import Conversation
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import State
from tmux_agents.features.fork.hand_over import Words
from tmux_agents.features.launch import conversations
from tmux_agents.features.launch.choices import LaunchChoices
from tmux_agents.features.launch.conversations import Resumable
from tmux_agents.features.launch.surroundings import Surroundings
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.store.agent_rows import StoredAgent
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True)
class Source:
    # Its conversation's id is empty if only the screen tells of that.
    found: Resumable
    # What a live agent's pane shows of its conversation.
    shown: str | None = None

    @property
    def agent(self) -> AgentInfo | None:
        return self.found.agent.info if self.found.agent else None

    @property
    def name(self) -> str:
        return self.agent.name if self.agent else f"conversation {self.found.past.id}"

    def words(self) -> list[Words]:
        """Read what the user and the agent said, oldest first. This can be slow."""
        adapter, path = self.found.config_dir.profile.adapter, self.found.past.path
        said = adapter.said(path) if adapter and path else []
        recorded = [Words(each.speaker == "user", each.text) for each in said]
        return recorded or ([Words(by_user=False, text=self.shown)] if self.shown else [])


async def find_source(
    watcher: Watcher, choices: LaunchChoices, target: str, around: Surroundings
) -> Source:
    try:
        live: LiveAgent | None = watcher.roster.resolve(target)
    except Failure:
        live = None
    rows = await watcher.roster.rows()
    wanted = live.id if live else target.strip().lower()
    row = next((each for each in rows if wanted in (each.info.id, each.info.name.lower())), None)
    if row and row.info.remote:
        cause = (
            f"{row.info.name} is behind {row.info.remote}, and so are its conversation and files"
        )
        raise Failure("not_permitted", f"{cause}; fork it there")
    config_dirs = await choices.config_dirs(around.variables, rows)
    shown = _shown(live) if live else None
    try:
        found = await in_own_thread(
            conversations.find, wanted if row else target, config_dirs, rows
        )
    except Failure:
        if live and row and shown:
            return Source(_on_screen(live, row), shown)
        raise _nothing_to_fork(target, row, config_dirs) from None
    return Source(found, shown)


def _shown(agent: LiveAgent) -> str | None:
    """Return its last reply, or its whole screen if that shows a turn with no reply."""
    has_turn = agent.reading.last_turn or agent.reading.state is State.RUNNING
    return agent.last_reply() or (agent.capture.view.screen if has_turn else None)


def _on_screen(agent: LiveAgent, row: StoredAgent) -> Resumable:
    assert agent.profile is not None
    home = agent.profile.home(agent.environment, agent.cwd) or ""
    config_dir = ConfigDir(agent.profile, home, chosen=row.origin.home is not None)
    return Resumable(config_dir, PastConversation("", "", agent.cwd, Conversation()), 0, row)


def _nothing_to_fork(
    target: str, row: StoredAgent | None, config_dirs: Sequence[ConfigDir]
) -> Failure:
    if row:
        cause = f"{row.info.name} has no conversation that we can find, and may have had no turn"
        return Failure("not_found", f"{cause}; `spawn` starts a new agent")
    adapters = filter(None, (each.profile.adapter for each in config_dirs))
    if any(re.fullmatch(each.id_form, target.strip(), re.IGNORECASE) for each in adapters):
        return Failure("not_found", f"no agent and no conversation on disk has the id {target}")
    hint = "`list --all` shows the agents, and `search` finds conversations"
    return Failure("not_found", f"{target!r} is no agent and no conversation's id; {hint}")
