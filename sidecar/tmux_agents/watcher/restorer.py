"""Bringing lost agents back, each once, and none holding up another."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tmux_agents.actions import lost, resume
from tmux_agents.actions.plan import Plan
from tmux_agents.actions.planner import Planner
from tmux_agents.actions.shell import Shell
from tmux_agents.core.errors import Failure
from tmux_agents.core.origin import Booking
from tmux_agents.store.agents import StoredAgent
from tmux_agents.watcher.launcher import Launcher, Site
from tmux_agents.watcher.loop import Watcher


@dataclass
class Return:
    """What becomes of one lost agent."""

    row: StoredAgent
    # planned, restored, open, no_conversation or failed.
    status: str = "planned"
    reason: str | None = None
    agent: str | None = None
    warnings: list[str] = field(default_factory=list)

    def fail(self, failure: Failure) -> None:
        self.status = "open" if failure.code == "conversation_open" else "failed"
        self.reason = str(failure)


class Restorer:
    def __init__(
        self, watcher: Watcher, planner: Planner, shell: Shell, launcher: Launcher
    ) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self._planner, self._shell, self._launcher = planner, shell, launcher
        self._turn = asyncio.Lock()

    def lost(self) -> list[StoredAgent]:
        return lost.still_lost(self._roster.rows(), self._roster.server)

    async def restore(
        self,
        site_for: Callable[[StoredAgent], Awaitable[Site | None]],
        variables: Mapping[str, str],
        path: str | None,
        *,
        dry_run: bool = False,
    ) -> list[Return]:
        """Those for whom `site_for` has no place stay lost."""
        async with self._turn:
            await self._watcher.observe([a.pane.id for a in self._roster], rescan=True)
            returns = [Return(row) for row in self.lost()]
            if not returns:
                return []
            environment = await self._shell.whole(await self._shell.variables(None))
            rows = [each.row for each in returns]
            shelves = resume.shelves(self._watcher.config, {**environment, **variables}, rows)
            sites = await asyncio.gather(*map(site_for, rows))
            plans = await asyncio.gather(*(self._plan(each, shelves, path) for each in returns))
            ready = [
                (each, plan, site)
                for each, plan, site in zip(returns, plans, sites, strict=True)
                if plan and site and not dry_run
            ]
            # Whoever needs a new name must not take one that another is about to get back.
            names = {each.row.info.name.casefold(): each for each, _, _ in ready}
            ready.sort(key=lambda job: not self._keeps_name(job[0], names))
            launches = [
                self._launch(each, plan, booking, site)
                for each, plan, site in ready
                if (booking := self._book(each, plan))
            ]
            await asyncio.gather(*launches)
            return returns

    def _keeps_name(self, each: Return, names: Mapping[str, Return]) -> bool:
        name = each.row.info.name
        return names[name.casefold()] is each and self._roster.is_free(name)

    async def _plan(
        self, each: Return, shelves: Sequence[resume.Shelf], path: str | None
    ) -> Plan | None:
        watcher, row = self._watcher, each.row
        try:
            found = await asyncio.to_thread(resume.find, row.info.id, shelves, [row])
        except Failure as failure:
            each.status, each.reason = "no_conversation", str(failure)
            return None
        try:
            return await resume.plan_resume(
                self._planner, watcher.config, watcher.table, found, path
            )
        except Failure as failure:
            each.fail(failure)
            return None

    def _book(self, each: Return, plan: Plan) -> Booking | None:
        was = each.row.info.name
        name = was if self._roster.is_free(was) else None
        origin = replace(plan.origin, parent=each.row.origin.parent)
        try:
            booking = self._roster.book(str(uuid.uuid4()), plan.profile.kind, name, origin)
        except Failure as failure:
            each.fail(failure)
            return None
        each.warnings += plan.warnings
        if name is None:
            each.warnings.append(f"the name {was} is taken, so that agent is now {booking.name}")
        return booking

    async def _launch(self, each: Return, plan: Plan, booking: Booking, site: Site) -> None:
        try:
            agent = await self._launcher.launch(plan, booking, site, lambda _: None)
        except Failure as failure:
            each.fail(failure)
        else:
            each.status, each.agent = "restored", agent.id
