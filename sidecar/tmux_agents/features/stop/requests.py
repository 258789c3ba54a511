"""Answers to the commands that end a turn or an agent."""

from __future__ import annotations

import asyncio

from tmux_agents.core.errors import Failure
from tmux_agents.features.stop.interrupt import interrupt
from tmux_agents.features.stop.stop import stop
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.features.teamwork.policy_checks import PolicyChecks
from tmux_agents.server.request_socket import Answer, Handler, Request
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher


class StopRequests:
    def __init__(self, watcher: Watcher, policy: PolicyChecks) -> None:
        self._watcher, self._roster, self._policy = watcher, watcher.roster, policy
        self.handlers: dict[str, Handler] = {"interrupt": self._interrupt, "stop": self._stop}

    async def _interrupt(self, request: Request) -> Answer:
        agent = await self._watcher.find(request["target"])
        self._policy.check_stop(await caller_of(self._watcher, request), agent)
        ended = await interrupt(self._watcher, agent)
        warnings = [] if ended else [f"{agent.name} was in no turn, and was left alone"]
        info = self._roster.info_of(agent.id)
        return {"agent": info.as_json(), "interrupted": ended, "warnings": warnings}

    async def _stop(self, request: Request) -> Answer:
        """Its target is an id, so that a retry cannot stop another agent of the same name."""
        agent, warnings = self._roster.get(request["target"]), []
        if agent:
            self._policy.check_stop(await caller_of(self._watcher, request), agent)
            job = self._end(agent, force=bool(request["force"]))
            warnings = await asyncio.shield(self._watcher.in_background(job))
        return {"agent": self._roster.info_of(request["target"]).as_json(), "warnings": warnings}

    async def _end(self, agent: LiveAgent, *, force: bool) -> list[str]:
        # With the last pane the server ends too, before the agent is seen to have gone.
        self._roster.expect_end(agent, expected=True)
        try:
            return await stop(self._watcher, agent, force=force)
        except Failure as failure:
            self._roster.expect_end(agent, expected=failure.code == "no_server")
            raise
