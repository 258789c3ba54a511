"""Makes the lost agents' sessions and windows again, with an empty pane for each agent.

It only adds panes, in the background. It replaces none, and splits no pane of the user's.
"""

from __future__ import annotations

import asyncio
import contextlib
from collections.abc import Sequence

from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import Pane
from tmux_agents.features.launch.launcher import PaneTarget
from tmux_agents.features.restore import placement
from tmux_agents.features.restore.placement import Returning
from tmux_agents.host import panes
from tmux_agents.watcher.watcher import Watcher


class OldWindows:
    """Serves one restore. `usual` is the session for agents whose own cannot be made."""

    def __init__(self, watcher: Watcher, usual: str) -> None:
        self._watcher, self._tmux, self._usual = watcher, watcher.tmux, usual
        self._made_sessions: dict[str, str] = {}
        self._targets: dict[str, PaneTarget] = {}
        self.warnings: dict[str, str] = {}

    async def open(self, agents: Sequence[Returning]) -> dict[str, PaneTarget]:
        """Return a pane for each agent's id. An agent for which tmux refuses one is left out."""
        displaced = []
        for window in placement.by_window(agents):
            try:
                if mate := self._returned_mate(window[0]):
                    await self._split(mate.id, window)
                else:
                    await self._open_window(window, await self._at_old_index(window))
            except Failure:
                displaced.append(window)
        # These go last, so that none takes an index which another can have back.
        for window in displaced:
            with contextlib.suppress(Failure):
                await self._open_window(window, await self._at_any_index(window))
        return self._targets

    def _returned_mate(self, agent: Returning) -> Pane | None:
        """Find the last pane of the window in which an earlier restore put its neighbours."""
        roster, mates = self._watcher.roster, []
        for live in roster:
            row = roster.exited.get(live.origin.resumed_from or "")
            if (
                row
                and row.origin.place
                and (row.server, row.origin.place.window) == agent.old_window
            ):
                mates.append(live.pane)
        for mate in mates:
            there = [pane for pane in self._watcher.panes.values() if pane.window == mate.window]
            if placement.can_join(there, (pane.id for pane in mates)):
                return there[-1]
        return None

    async def _at_old_index(self, window: Sequence[Returning]) -> str:
        first, name = window[0], placement.window_name(window)[0]
        index = first.place.index
        if session := self._session_of(first):
            return await asyncio.to_thread(
                panes.open_window, self._tmux, session, index, name, first.cwd
            )
        client = max(self._watcher.clients, key=lambda each: each.activity, default=None)
        size = (client.width, client.height) if client and client.width else None
        called = placement.as_typed(first.place.session)
        session, pane = await asyncio.to_thread(
            panes.open_session, self._tmux, called, index, name, first.cwd, size
        )
        self._made_sessions[first.place.session] = session
        return pane

    async def _at_any_index(self, window: Sequence[Returning]) -> str:
        first, name = window[0], placement.window_name(window)[0]
        session = self._session_of(first)
        if session is None:
            lacking = f"the session {first.place.session} cannot be made again"
            self.warnings |= {each.id: f"{lacking}, so {each.name} is in yours" for each in window}
        return await asyncio.to_thread(
            panes.open_window, self._tmux, session or self._usual, None, name, first.cwd
        )

    def _session_of(self, agent: Returning) -> str | None:
        found = placement.session_for(agent.place, self._watcher.sessions.values())
        return self._made_sessions.get(agent.place.session) or (found.id if found else None)

    async def _open_window(self, window: Sequence[Returning], pane: str) -> None:
        self._targets[window[0].id] = PaneTarget(pane, opened=True)
        await self._split(pane, window[1:])
        name, owner = placement.window_name(window)
        if owner and (target := self._targets.get(owner.id)):
            self._targets[owner.id] = PaneTarget(target.beside, opened=True, window_name=name)

    async def _split(self, pane: str, agents: Sequence[Returning]) -> None:
        for agent in agents:
            # The window may be too small for another pane.
            with contextlib.suppress(Failure):
                pane = await asyncio.to_thread(panes.add_pane, self._tmux, pane, agent.cwd)
                self._targets[agent.id] = PaneTarget(pane, opened=True)
