"""The requests behind `interrupt` and `stop`."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.protocol import Answer, Handlers, Request, TargetRequest
from tmux_agents.features.stop.interrupt import interrupt
from tmux_agents.features.stop.stop import stop
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.features.teamwork.policy_checks import PolicyChecks
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class StopRequest(Request):
    # This is an id, so that a retry cannot stop another agent of the same name.
    target: str
    force: bool = False


class StopRequests:
    def __init__(self, watcher: Watcher, policy: PolicyChecks) -> None:
        self._watcher, self._roster, self._policy = watcher, watcher.roster, policy
        self.handlers: Handlers = {"interrupt": self._interrupt, "stop": self._stop}

    async def _interrupt(self, request: TargetRequest) -> Answer:
        agent = await self._watcher.find(request.target)
        self._policy.check_stop(await caller_of(self._watcher, request.peer), agent)
        ended = await interrupt(self._watcher, agent)
        warnings = [] if ended else [f"{agent.name} was in no turn, and was left alone"]
        info = self._roster.info_of(agent.id)
        return {"agent": info.as_json(), "interrupted": ended, "warnings": warnings}

    async def _stop(self, request: StopRequest) -> Answer:
        agent, warnings = self._roster.get(request.target), []
        if agent:
            self._policy.check_stop(await caller_of(self._watcher, request.peer), agent)
            warnings = await stop(self._watcher, agent, force=request.force)
        return {"agent": self._roster.info_of(request.target).as_json(), "warnings": warnings}
