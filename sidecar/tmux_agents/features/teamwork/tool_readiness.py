"""Telling whether an agent that has just started still lacks the tmux-agents MCP tools."""

from __future__ import annotations

import time
from weakref import WeakKeyDictionary

from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.core.states import State
from tmux_agents.features.teamwork.callers import ancestor_of
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

_LONGEST_WAIT = 5.0
# Nothing tells when an agent has taken in the list that it asked for.
_TAKEN_IN = 0.7


class ToolReadiness:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher
        # When each agent asked our MCP server for its tools.
        self._listed_at: WeakKeyDictionary[LiveAgent, float] = WeakKeyDictionary()
        # Whether an agent's own settings name our MCP server. They are read when it first matters.
        self._registered: WeakKeyDictionary[LiveAgent, bool] = WeakKeyDictionary()
        self.handlers: Handlers = {"tools_listed": self._tools_listed}

    def awaits_tools(self, agent: LiveAgent, now: float) -> bool:
        """Whether a first prompt would now come before our MCP server, and run without it."""
        fresh = agent.verdict.state is State.IDLE and not agent.verdict.turn
        just_ready = 0 <= now - agent.verdict.since < _LONGEST_WAIT
        listed_at = self._listed_at.get(agent)
        has_tools = listed_at is not None and not 0 <= now - listed_at < _TAKEN_IN
        return not has_tools and fresh and just_ready and self._gets_tools(agent)

    def _gets_tools(self, agent: LiveAgent) -> bool:
        if agent.origin.with_tools:
            return True
        # Under a shared daemon or on another machine, nothing would tell us that they have come.
        if agent.profile is None or agent.remote or agent.facts.shared:
            return False
        if agent not in self._registered:
            # Most sidecars never need these modules, which take 1 MiB.
            from tmux_agents.features.integrations.install_status import has_server

            self._registered[agent] = has_server(agent.profile, agent.environment)
        return self._registered[agent]

    async def _tools_listed(self, request: Request) -> Answer:
        self._watcher.check_config()
        await self._watcher.observe(rescan=True)
        if agent := ancestor_of(self._watcher, request.peer):
            self._listed_at[agent] = time.time()
        return {"allow_spawn": self._watcher.config.policy.allow_spawn}
