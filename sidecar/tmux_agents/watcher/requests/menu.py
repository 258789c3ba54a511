"""The `prefix + A` menu, put together here because a new process would take too long."""

from __future__ import annotations

import asyncio
from dataclasses import replace

from tmux_agents.actions.stage import Scene, scene_of
from tmux_agents.core import menu
from tmux_agents.core.errors import Failure
from tmux_agents.core.keys import on_key
from tmux_agents.core.menu_entries import Entry, Offer, entries
from tmux_agents.core.menu_rows import main_rows
from tmux_agents.core.rollup import by_need
from tmux_agents.watcher.loop import Watcher
from tmux_agents.watcher.requests.service import Answer, Handler, Request

# Long enough for the menu to be drawn before a shell competes with it.
_BEFORE_PROBING = 0.15


class MenuRequests:
    def __init__(self, watcher: Watcher, choices: Handler) -> None:
        self._watcher, self._choices = watcher, choices
        self._offers: list[Offer] = []
        self._probing = False
        self._next_probe: asyncio.Task[None] | None = None
        self.handlers: dict[str, Handler] = {
            "menu": self._menu,
            "menu_entry": self._entry,
            "menu_problems": self._problems,
        }

    async def _menu(self, request: Request) -> Answer:
        """The tmux command that shows one page."""
        scene, listed, problems = await self._read(request)
        agents, stage = by_need(self._watcher.roster.infos.values()), scene.stage
        rows = main_rows(listed, agents, problems, stage.columns)
        if not any(offer.installed for offer in self._offers):
            rows.insert(0, menu.Row("No agent is on PATH"))
        if not any(row.command for row in rows):
            rows.append(menu.dismissal("Close", "q"))
        missing = not all(offer.installed for offer in self._offers)
        if missing and (self._next_probe is None or self._next_probe.done()):
            self._next_probe = self._watcher.in_background(self._probe(request, scene))
        page = menu.paged(stage, rows, request["page"], lambda n: on_key("spawn", str(n)))
        return {"command": menu.display(stage, "Agents", page)}

    async def _entry(self, request: Request) -> Answer:
        """What an entry asks of `spawn`."""
        scene, listed, _ = await self._read(request)
        for entry in listed:
            if entry.offer and entry.id == request["entry"]:
                spawn = {**entry.flags, "what": entry.name, "here": scene.directory}
                return {"label": entry.offer.label, "spawn": spawn}
        raise Failure("not_found", "that entry is no longer in the menu; open it again")

    async def _problems(self, request: Request) -> Answer:
        return {"warnings": (await self._read(request))[2]}

    async def _read(self, request: Request) -> tuple[Scene, list[Entry], list[str]]:
        tmux = self._watcher.tmux
        scene = await asyncio.to_thread(scene_of, tmux, request["client"], request["pane"])
        # A shell can take seconds to start, and meanwhile the last answer will do.
        if not self._probing:
            await self._find_offers(request, scene, again=False)
        listed, problems = entries(scene.option, self._offers)
        return scene, listed, [*problems, *self._watcher.config.problems]

    async def _probe(self, request: Request, scene: Scene) -> None:
        """An installer may have added to the shell's PATH, which the next menu should know."""
        await asyncio.sleep(_BEFORE_PROBING)
        self._probing = True
        try:
            await self._find_offers(request, scene, again=True)
        finally:
            self._probing = False

    async def _find_offers(self, request: Request, scene: Scene, *, again: bool) -> None:
        asked = replace(request, arguments={"here": scene.directory, "again": again})
        self._offers = [Offer(**choice) for choice in (await self._choices(asked))["choices"]]
