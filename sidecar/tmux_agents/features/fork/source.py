"""Finds the conversation that a fork starts from. Nothing here disturbs its agent."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass

from tmux_agents.agents.adapter import PastConversation
from tmux_agents.agents.config_dirs import ConfigDir
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.conversation import Conversation
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import USAGE_LIMIT, Ending, State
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

    @property
    def unfinished(self) -> str | None:
        """Why its last turn is unfinished, or None."""
        turn, agent = self.found.past.conversation.turn, self.agent
        if USAGE_LIMIT in (turn and turn.reason, agent and agent.reason):
            return "it reached a usage limit"
        reasons = {
            None: "it was still under way",
            Ending.FAILED: "it failed",
            Ending.INTERRUPTED: "it was interrupted",
        }
        return reasons.get(turn.ending) if turn else None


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
    config_dir = ConfigDir(agent.profile, agent.home or "", chosen=row.origin.home is not None)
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
