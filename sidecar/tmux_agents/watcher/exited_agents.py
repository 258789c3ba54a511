"""The history of exited agents, which can be long. Lists are in order, the latest first."""

from __future__ import annotations

import asyncio
import itertools
import os
import time
from collections.abc import AsyncIterator

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.states import State
from tmux_agents.store.agent_rows import AgentRows, StoredAgent

# This many rows take a few milliseconds to read.
_SLICE = 100
# Old rows expire with nothing to announce it, so a revision lasts at most this many seconds.
_EXPIRY = 600


class ExitedAgents:
    def __init__(self, rows: AgentRows) -> None:
        self._rows = rows
        self.note_change()

    @property
    def revision(self) -> str:
        """A word that stays the same only while the history does, even across sidecars."""
        return f"{self._last_change}-{int(time.time() // _EXPIRY)}"

    def note_change(self) -> None:
        self._last_change = os.urandom(8).hex()

    def count(self) -> int:
        return self._rows.count_exited()

    def latest(self, count: int, start: int = 0) -> list[AgentInfo]:
        return [row.info for row in self._rows.exited(start, count)]

    def get(self, agent_id: str) -> StoredAgent | None:
        row = self._rows.get(agent_id)
        return row if row and row.info.state is State.EXITED else None

    def lost(self) -> list[StoredAgent]:
        """List all that ended with a tmux server, even those that have been resumed since."""
        return self._rows.lost()

    def config_dirs(self) -> list[tuple[str, str]]:
        return self._rows.config_dirs()

    def amend(self, row: StoredAgent) -> None:
        """Store a change to an agent that has exited."""
        self._rows.save(row)
        self.note_change()

    async def since(self, moment: float) -> AsyncIterator[StoredAgent]:
        """Yield those that exited at this time or later."""
        async for row in self._each():
            if row.verdict.since < moment:
                return
            yield row

    async def all(self) -> list[StoredAgent]:
        # An exit between two slices moves a row into the next one as well.
        return list({row.info.id: row async for row in self._each()}.values())

    async def has(self, target: str) -> bool:
        """Return whether an exited agent has this name or id."""
        return await self.find(target) is not None

    async def find(self, target: str) -> AgentInfo | None:
        """Return the latest exited agent that has this name or id."""
        async for row in self._each():
            if target.casefold() in (row.info.id, row.info.name.casefold()):
                return row.info
        return None

    async def _each(self) -> AsyncIterator[StoredAgent]:
        """Read a slice at a time, so that badges go on changing meanwhile."""
        for start in itertools.count(0, _SLICE):
            rows = self._rows.exited(start, _SLICE)
            for row in rows:
                yield row
            if len(rows) < _SLICE:
                return
            await asyncio.sleep(0)
