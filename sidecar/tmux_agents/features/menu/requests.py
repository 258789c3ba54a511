"""The `prefix + A` menu, put together here because a new process would take too long."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.core.recipe import LaunchChoice
from tmux_agents.features.launch.choices import LaunchChoices
from tmux_agents.features.menu import tmux_menu
from tmux_agents.features.menu.entries import Entry, entries
from tmux_agents.features.menu.menu_context import MenuContext, read_menu_context
from tmux_agents.features.menu.rows import lost_rows, main_rows
from tmux_agents.features.plugin.key_bindings import on_key
from tmux_agents.features.restore.offer import RestoreOffer
from tmux_agents.watcher.watcher import Watcher

# Long enough for the menu to be drawn before a shell competes with it.
_BEFORE_PROBING = 0.15


@dataclass(frozen=True, kw_only=True)
class MenuRequest(Request):
    client: str
    pane: str
    page: int = 0


@dataclass(frozen=True, kw_only=True)
class MenuEntryRequest(MenuRequest):
    entry: str


class MenuRequests:
    def __init__(self, watcher: Watcher, choices: LaunchChoices, lost: RestoreOffer) -> None:
        self._watcher, self._choices, self._lost = watcher, choices, lost
        self._offers: list[LaunchChoice] = []
        self._probing = False
        self._next_probe: asyncio.Task[None] | None = None
        self.handlers: Handlers = {
            "menu": self._menu,
            "menu_entry": self._entry,
            "menu_team": self._team,
            "menu_problems": self._problems,
        }

    async def _menu(self, request: MenuRequest) -> Answer:
        """Give the tmux command that shows one page."""
        context, listed, problems = await self._read(request)
        agents, menu_client = self._watcher.everyone(), context.menu_client
        rows = main_rows(listed, agents, problems, menu_client.columns)
        if not any(offer.installed for offer in self._offers):
            rows.insert(0, tmux_menu.Row("No agent is on PATH"))
        rows[:0] = lost_rows(await self._lost.current(), rows)
        if not any(row.command for row in rows):
            rows.append(tmux_menu.dismissal("Close", "q"))
        missing = not all(offer.installed for offer in self._offers)
        if missing and (self._next_probe is None or self._next_probe.done()):
            self._next_probe = self._watcher.in_background(self._probe(context))
        page = tmux_menu.paged(menu_client, rows, request.page, lambda n: on_key("spawn", str(n)))
        return {"command": tmux_menu.display(menu_client, "Agents", page)}

    async def _entry(self, request: MenuEntryRequest) -> Answer:
        """Give the arguments of the `spawn` request that an entry stands for."""
        context, listed, _ = await self._read(request)
        for entry in listed:
            if entry.offer and entry.id == request.entry:
                spawn = {**entry.flags, "what": entry.name, "here": context.directory}
                return {"label": entry.offer.label, "spawn": spawn}
        raise Failure("not_found", "that entry is no longer in the menu; open it again")

    async def _team(self, request: MenuEntryRequest) -> Answer:
        """Give the arguments of the `up` request that an entry stands for."""
        context, listed, _ = await self._read(request)
        for entry in listed:
            if entry.is_team and entry.id == request.entry:
                return {"team": entry.name, "here": context.directory}
        raise Failure("not_found", "that team is no longer in the menu; open it again")

    async def _problems(self, request: MenuRequest) -> Answer:
        return {"warnings": (await self._read(request))[2]}

    async def _read(self, request: MenuRequest) -> tuple[MenuContext, list[Entry], list[str]]:
        tmux = self._watcher.tmux
        context = await asyncio.to_thread(read_menu_context, tmux, request.client, request.pane)
        # A shell can take seconds to start, and meanwhile the last answer will do.
        if not self._probing:
            await self._find_offers(context, again=False)
        config = self._watcher.config
        teams = [team.name for team in config.teams.values()]
        listed, problems = entries(context.option, self._offers, teams)
        return context, listed, [*problems, *config.problems, *config.team_mistakes]

    async def _probe(self, context: MenuContext) -> None:
        """An installer may have added to the shell's PATH, which the next menu should know."""
        await asyncio.sleep(_BEFORE_PROBING)
        self._probing = True
        try:
            await self._find_offers(context, again=True)
        finally:
            self._probing = False

    async def _find_offers(self, context: MenuContext, *, again: bool) -> None:
        self._offers = await self._choices.kinds_and_presets(context.directory or "/", again=again)
