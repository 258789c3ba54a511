"""Tells a front end where one agent's records are, so that it can put a price on them."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.core.states import State
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class AgentRecordsRequest(Request):
    target: str


class UsageRequests:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self.handlers: Handlers = {"agent_records": self._agent_records}

    async def _agent_records(self, request: AgentRecordsRequest) -> Answer:
        # An open monitor asks by id, and should not make the watcher look at anything.
        known = self._roster.infos.get(request.target)
        info = known or await self._watcher.find_live_or_exited(request.target)
        if info is None:
            hint = "`tmux-agents list --all` shows the names"
            raise Failure("not_found", f"{request.target!r} is no agent; {hint}")
        agent = self._roster.get(info.id)
        origin = agent.origin if agent else self._roster.stored(info.id).origin
        return {
            "name": info.name,
            "kind": info.kind,
            "home": agent.home if agent else origin.home,
            "paths": origin.records,
            "started": agent.started if agent else info.started,
            "exited": info.since + 1 if info.state is State.EXITED else None,
        }
