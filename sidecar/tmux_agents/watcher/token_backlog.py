"""Keeping each agent's token count up to date, without holding up any badge."""

from __future__ import annotations

import asyncio

from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.roster import Roster

# Between two slices of a long file, so that whatever else is waiting goes first.
_PAUSE = 0.001


class TokenBacklog:
    def __init__(self, roster: Roster, looking: asyncio.Lock) -> None:
        self._roster, self._looking = roster, looking
        self._behind: dict[str, LiveAgent] = {}
        self._task: asyncio.Task[None] | None = None

    def catch_up(self, agent: LiveAgent) -> None:
        """Count one slice at once, and any more in the background."""
        if agent.count_tokens():
            self._behind[agent.id] = agent
            if self._task is None or self._task.done():
                self._task = asyncio.ensure_future(self._work_off())

    async def _work_off(self) -> None:
        while self._behind:
            await asyncio.sleep(_PAUSE)
            # A look takes many turns of the loop, and would wait for a slice at each of them.
            async with self._looking:
                pass
            agent = self._behind.pop(next(iter(self._behind)))
            if agent.gone:
                continue
            if agent.count_tokens(backlog_only=True):
                self._behind[agent.id] = agent
            else:
                self._roster.update(agent)
