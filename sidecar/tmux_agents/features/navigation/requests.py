"""The requests that take a client to an agent: `next`, and `go` for `attach` and the menus."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.layout import Client
from tmux_agents.core.protocol import Answer, Handlers, Request, TargetRequest
from tmux_agents.core.rollup import needs_user
from tmux_agents.features.navigation.visit_history import VisitHistory
from tmux_agents.features.teamwork.callers import is_an_agent
from tmux_agents.host.panes import go_to
from tmux_agents.watcher.description import describe
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True, kw_only=True)
class NextRequest(Request):
    client: str | None = None


@dataclass(frozen=True, kw_only=True)
class GoRequest(TargetRequest):
    client: str | None = None


# Gives the pane that is attached to another host's agent, and opens one near the client if need be.
OpenView = Callable[[AgentInfo, str | None], Awaitable[str]]


class NavigationRequests:
    def __init__(self, watcher: Watcher, open_view: OpenView) -> None:
        self._watcher, self._roster, self._open_view = watcher, watcher.roster, open_view
        self._history = VisitHistory()
        self.handlers: Handlers = {"next": self._next, "go": self._go}

    async def _next(self, request: NextRequest) -> Answer:
        watcher = self._watcher
        await watcher.observe(rescan=True)
        client = watcher.client(request.client)
        is_local = not watcher.host_agents.live or await is_an_agent(watcher, request.peer)
        pane = self._history.next_stop(client, self._panes_in_need(client, is_local=is_local))
        viewed = {view: agent for agent, view in watcher.host_agents.views.items()}
        if (
            pane
            and not is_local
            and (agent := watcher.host_agents.live.get(viewed.get(pane, pane)))
        ):
            pane = await self._open_view(agent.info, client.name)
            self._history.arrive_at(client, pane)
            await asyncio.to_thread(go_to, watcher.tmux, client.name, pane)
            return {"pane": pane, "agent": agent.info.as_json()}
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

    def _panes_in_need(self, client: Client, *, is_local: bool) -> list[str]:
        """Another host's agent goes by its id, until a pane is attached to it."""
        flagged = self._watcher.reports.flagged - {client.session}
        views, needy = self._watcher.host_agents.views, filter(needs_user, self._watcher.everyone())
        return [
            *(
                agent.pane or views.get(agent.id, agent.id)
                for agent in needy
                if not (agent.host and is_local)
            ),
            *(
                pane.id
                for pane in self._watcher.panes.values()
                if pane.id in flagged
                or (pane.active and pane.window_active and flagged.intersection(pane.sessions))
            ),
        ]
