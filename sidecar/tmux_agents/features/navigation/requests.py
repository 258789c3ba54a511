"""The requests that take a client to an agent: `next`, and `go` for `attach` and the menus."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass

from tmux_agents.core.layout import Client
from tmux_agents.core.protocol import Answer, Handlers, Request, TargetRequest
from tmux_agents.core.rollup import by_need, needs_user
from tmux_agents.features.navigation.visit_history import VisitHistory
from tmux_agents.host.panes import go_to
from tmux_agents.watcher.description import describe
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class NextRequest(Request):
    client: str | None = None


@dataclass(frozen=True, kw_only=True)
class GoRequest(TargetRequest):
    client: str | None = None


class NavigationRequests:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self._history = VisitHistory()
        self.handlers: Handlers = {"next": self._next, "go": self._go}

    async def _next(self, request: NextRequest) -> Answer:
        watcher = self._watcher
        await watcher.observe(rescan=True)
        client = watcher.client(request.client)
        pane = self._history.next_stop(client, self._panes_in_need(client))
        if pane not in watcher.panes:
            return {"pane": None, "agent": None}
        await asyncio.to_thread(go_to, watcher.tmux, client.name, pane)
        agents = self._roster.in_pane(pane)
        return {"pane": pane, "agent": describe(agents[0]).as_json() if agents else None}

    async def _go(self, request: GoRequest) -> Answer:
        agent = await self._watcher.find(request.target)
        client = self._watcher.client(request.client)
        await asyncio.to_thread(go_to, self._watcher.tmux, client.name, agent.pane.id)
        return {"agent": describe(agent).as_json()}

    def _panes_in_need(self, client: Client) -> list[str]:
        flagged = self._watcher.reports.flagged - {client.session}
        return [
            *(agent.pane for agent in by_need(self._roster.infos.values()) if needs_user(agent)),
            *(
                pane.id
                for pane in self._watcher.panes.values()
                if pane.id in flagged
                or (pane.active and pane.window_active and flagged.intersection(pane.sessions))
            ),
        ]
