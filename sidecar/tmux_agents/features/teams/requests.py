"""The requests behind `up`."""

from __future__ import annotations

import asyncio
from collections import defaultdict
from dataclasses import dataclass

from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.features.launch.launches import Launches
from tmux_agents.features.launch.requests import order_of
from tmux_agents.features.launch.surroundings import SurroundingsRequest
from tmux_agents.features.messages.messenger import Messenger
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class UpRequest(SurroundingsRequest):
    team: str
    # The size of a terminal that is about to attach.
    columns: int = 0
    lines: int = 0


class TeamRequests:
    def __init__(self, watcher: Watcher, launches: Launches, messenger: Messenger) -> None:
        self._watcher, self._launches, self._messenger = watcher, launches, messenger
        self._turns: dict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self.handlers: Handlers = {"up": self._up, "team_members": self._members}

    async def _up(self, request: UpRequest) -> Answer:
        # A sidecar that starts no team is spared the memory.
        from tmux_agents.features.teams.checks import find_team
        from tmux_agents.features.teams.outcome import Outcome
        from tmux_agents.features.teams.start import TeamStart

        watcher = self._watcher
        order = await order_of(watcher, request)
        team = find_team(watcher.config, request.team)
        size = (request.columns, request.lines) if request.columns and request.lines else None
        start = TeamStart(watcher, self._launches, team, order, size)
        outcome = Outcome(watcher, self._messenger, team, order)
        with watcher.waiting(order.caller.id if order.caller else None):
            results = await watcher.run_to_end(start.run(self._turns[team.key]))
        return await outcome.answer(results, start.session)

    async def _members(self, request: Request) -> Answer:
        await self._watcher.observe(rescan=True)
        origins = (agent.origin for agent in self._watcher.roster)
        return {"members": [[each.team, each.member] for each in origins if each.team]}
