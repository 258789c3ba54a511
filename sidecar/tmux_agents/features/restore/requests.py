"""The requests behind `restore` and behind tmux-resurrect's hooks."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable
from dataclasses import dataclass, replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.features.launch.launcher import PaneTarget
from tmux_agents.features.launch.surroundings import SurroundingsRequest, target_near
from tmux_agents.features.restore.lost import find_lost, heir_of
from tmux_agents.features.restore.offer import RestoreOffer, is_offered
from tmux_agents.features.restore.placement import as_typed, was_named_for
from tmux_agents.features.restore.restorer import Restorer, RestoreResult
from tmux_agents.features.restore.resurrect import SavedPane
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.host import panes
from tmux_agents.host.shells import is_idle_shell
from tmux_agents.store.agent_rows import StoredAgent
from tmux_agents.watcher.watcher import Watcher

log = logging.getLogger(__name__)

# A new shell runs its start-up files, and then whatever was typed ahead.
_STEADY, _SHELL_STARTS = 1.0, 6.0
# Our hook waits two minutes at most for tmux-resurrect to end.
_RESURRECT_ENDS = 130.0


@dataclass(frozen=True, kw_only=True)
class RestoreRequest(SurroundingsRequest):
    dry_run: bool = False
    # The menu restores only the agents that it names.
    only_offered: bool = False


@dataclass(frozen=True, kw_only=True)
class SavedPanesRequest(SurroundingsRequest):
    seats: tuple[SavedPane, ...]


class RestoreRequests:
    def __init__(self, watcher: Watcher, restorer: Restorer, offer: RestoreOffer) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self._restorer, self._offer = restorer, offer
        self.handlers: Handlers = {
            "restore": self._restore,
            "dismiss_lost": self._dismiss,
            "await_resurrect": self._await_resurrect,
            "seats": self._saved_panes,
            "reseat": self._restore_in_place,
        }

    async def _restore(self, request: RestoreRequest) -> Answer:
        await self._check_caller(request)
        usual = target_near(self._watcher, request.surroundings(self._watcher), split=False)
        job = self._restorer.restore(
            usual,
            request.variables,
            request.path,
            dry_run=request.dry_run,
            only_offered=request.only_offered,
        )
        results = await self._watcher.run_to_end(job if request.dry_run else self._attempt(job))
        warnings = dict.fromkeys(warning for each in results for warning in each.warnings)
        return {"agents": [self._as_json(each) for each in results], "warnings": list(warnings)}

    async def _saved_panes(self, request: Request) -> Answer:
        """List the agents' panes, for the file that tmux-resurrect is saving."""
        await self._watcher.observe(rescan=True)
        saved_panes = []
        for place, pane in (await asyncio.to_thread(panes.positions, self._watcher.tmux)).items():
            agent = next((each for each in self._roster.in_pane(pane) if each.found), None)
            if agent and agent.found and not agent.remote:
                saved_panes.append(
                    SavedPane(*place, agent.id, agent.found.launcher != agent.pane.pid)
                )
        return {"seats": saved_panes}

    async def _restore_in_place(self, request: SavedPanesRequest) -> Answer:
        """Resume each lost agent in the pane that tmux-resurrect has made again for it."""
        await self._check_caller(request)
        rows = await self._roster.rows()
        positions = await asyncio.to_thread(panes.positions, self._watcher.tmux)
        targets = {
            heir_of(saved_pane.agent, rows): PaneTarget(
                positions[saved_pane.place], inside=True, shell=saved_pane.shell
            )
            for saved_pane in reversed(request.seats)
            if saved_pane.place in positions
        }

        async def own_pane(row: StoredAgent) -> PaneTarget | None:
            target = targets.get(row.info.id)
            if not (target and await self._falls_idle(target.beside)):
                return None
            # tmux-resurrect has given the window its name back.
            place, was = row.origin.place, row.info
            if place and was_named_for(place, was.id, was.name, was.worktree):
                return replace(target, window_name=as_typed(place.name or ""))
            return target

        job = self._restorer.restore_in_place(own_pane, request.variables)
        for each in await self._watcher.run_to_end(self._attempt(job)):
            # The other lines are the agent's last screen, which can show its conversation.
            reason = (each.reason or "").partition("\n")[0]
            log.info("restore %s: %s %s", each.row.info.name, each.status, reason)
        return {}

    async def _attempt(self, job: Awaitable[list[RestoreResult]]) -> list[RestoreResult]:
        """Run a restore. Afterwards, only those are offered that another try may bring back."""
        with self._offer.restoring():
            self._offer.stop_awaiting_resurrect()
            results = await job
            hopeless = [each.row for each in results if each.status in ("open", "no_conversation")]
            await self._offer.dismiss(hopeless)
        return results

    async def _dismiss(self, request: Request) -> Answer:
        await self._check_caller(request)
        rows = list(filter(is_offered, await find_lost(self._roster)))
        await self._offer.dismiss(rows)
        await self._watcher.observe()
        return {"dismissed": [row.info.as_json() for row in rows]}

    async def _await_resurrect(self, request: Request) -> Answer:
        self._offer.await_resurrect(_RESURRECT_ENDS)
        return {}

    async def _check_caller(self, request: Request) -> None:
        self._watcher.check_config()
        await self._watcher.observe(rescan=True)
        if await caller_of(self._watcher, request.peer):
            raise Failure("not_permitted", "no setting lets an agent restore agents; ask the user")

    async def _falls_idle(self, pane_id: str) -> bool:
        began = busy_at = time.monotonic()
        while busy_at - began < _SHELL_STARTS and (pane := self._watcher.panes.get(pane_id)):
            if not await is_idle_shell(self._watcher.table, pane.pid):
                busy_at = time.monotonic()
            elif time.monotonic() - busy_at >= _STEADY:
                return True
            await asyncio.sleep(0.1)
        return False

    def _as_json(self, each: RestoreResult) -> Answer:
        agent = self._roster.info_of(each.agent).as_json() if each.agent else None
        place = each.row.origin.place
        was = place and {"session": place.session, "index": place.index, "name": place.name}
        outcome = {"status": each.status, "reason": each.reason, "agent": agent}
        return {"lost": each.row.info.as_json(), "place": was, **outcome}
