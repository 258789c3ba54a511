"""Bringing lost agents back, each once, and none holding up another."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

from tmux_agents.agents.config_dirs import ConfigDir
from tmux_agents.core.errors import Failure
from tmux_agents.core.origin import PendingLaunch
from tmux_agents.features.launch import conversations, resume
from tmux_agents.features.launch.choices import LaunchChoices
from tmux_agents.features.launch.launcher import Launcher, PaneTarget
from tmux_agents.features.launch.plan import Plan
from tmux_agents.features.launch.planner import Planner
from tmux_agents.features.restore.lost import find_lost
from tmux_agents.features.restore.offer import is_offered
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.store.agent_rows import StoredAgent
from tmux_agents.watcher.watcher import Watcher


@dataclass
class RestoreResult:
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


class _Job(NamedTuple):
    result: RestoreResult
    plan: Plan
    pending: PendingLaunch


class Restorer:
    def __init__(
        self, watcher: Watcher, planner: Planner, choices: LaunchChoices, launcher: Launcher
    ) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self._planner, self._choices, self._launcher = planner, choices, launcher
        self._turn = asyncio.Lock()

    async def restore(
        self,
        usual: PaneTarget,
        variables: Mapping[str, str],
        path: str | None,
        *,
        dry_run: bool = False,
        only_offered: bool = False,
    ) -> list[RestoreResult]:
        """Resume the lost agents where they were. `usual` is for those whose place is unknown."""
        async with self._turn:
            results = [
                each for each in await self._lost() if is_offered(each.row) or not only_offered
            ]
            planned = await self._plan_all(results, variables, path)
            if not dry_run:
                jobs = self._reserve_all(planned)
                targets = await self._old_places(jobs, usual)
                launches = (self._launch(j, targets.get(j.pending.id, usual)) for j in jobs)
                await asyncio.gather(*launches)
            return results

    async def restore_in_place(
        self,
        target_for: Callable[[StoredAgent], Awaitable[PaneTarget | None]],
        variables: Mapping[str, str],
    ) -> list[RestoreResult]:
        """Resume the lost agents in panes that exist. One that is given none stays lost."""
        async with self._turn:
            results = await self._lost()
            found = await asyncio.gather(*(target_for(each.row) for each in results))
            targets = {e.row.info.id: t for e, t in zip(results, found, strict=True) if t}
            planned = await self._plan_all(results, variables, None)
            jobs = self._reserve_all([pair for pair in planned if pair[0].row.info.id in targets])
            await asyncio.gather(*(self._launch(j, targets[j.result.row.info.id]) for j in jobs))
            return results

    async def _lost(self) -> list[RestoreResult]:
        await self._watcher.observe([a.pane.id for a in self._roster], rescan=True)
        return [RestoreResult(row) for row in await find_lost(self._roster)]

    async def _plan_all(
        self, results: Sequence[RestoreResult], variables: Mapping[str, str], path: str | None
    ) -> list[tuple[RestoreResult, Plan]]:
        if not results:
            return []
        config_dirs = await self._choices.config_dirs(variables, [each.row for each in results])
        plans = await asyncio.gather(*(self._plan(each, config_dirs, path) for each in results))
        return [(each, plan) for each, plan in zip(results, plans, strict=True) if plan]

    def _reserve_all(self, planned: Sequence[tuple[RestoreResult, Plan]]) -> list[_Job]:
        # Whoever needs a new name must not take one that another is about to get back.
        names = {each.row.info.name.casefold(): each for each, _ in planned}
        ordered = sorted(planned, key=lambda pair: not self._keeps_name(pair[0], names))
        return [
            _Job(each, plan, pending)
            for each, plan in ordered
            if (pending := self._reserve(each, plan))
        ]

    async def _old_places(self, jobs: Sequence[_Job], usual: PaneTarget) -> dict[str, PaneTarget]:
        # Most sidecars never restore anything, and are spared the memory.
        from tmux_agents.features.restore.old_windows import OldWindows
        from tmux_agents.features.restore.placement import Returning

        agents = [
            Returning(
                new.id,
                new.name,
                plan.cwd,
                row.info.id,
                row.info.name,
                row.server,
                place,
                row.info.worktree,
            )
            for each, plan, new in jobs
            if (place := (row := each.row).origin.place)
        ]
        windows = OldWindows(self._watcher, usual.beside)
        targets = await windows.open(agents)
        for job in jobs:
            if warning := windows.warnings.get(job.pending.id):
                job.result.warnings.append(warning)
        return targets

    def _keeps_name(self, each: RestoreResult, names: Mapping[str, RestoreResult]) -> bool:
        name = each.row.info.name
        return names[name.casefold()] is each and self._roster.is_free(name)

    async def _plan(
        self, each: RestoreResult, config_dirs: Sequence[ConfigDir], path: str | None
    ) -> Plan | None:
        watcher, row = self._watcher, each.row
        try:
            found = await in_own_thread(conversations.find, row.info.id, config_dirs, [row])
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

    def _reserve(self, each: RestoreResult, plan: Plan) -> PendingLaunch | None:
        was = each.row.info.name
        name = was if self._roster.is_free(was) else None
        origin = replace(plan.origin, parent=each.row.origin.parent)
        try:
            pending = self._roster.reserve(str(uuid.uuid4()), plan.profile.kind, name, origin)
        except Failure as failure:
            each.fail(failure)
            return None
        each.warnings += plan.warnings
        if name is None:
            each.warnings.append(f"the name {was} is taken, so that agent is now {pending.name}")
        return pending

    async def _launch(self, job: _Job, target: PaneTarget) -> None:
        each, plan, pending = job
        try:
            agent = await self._launcher.launch(plan, pending, target, lambda _: None)
        except Failure as failure:
            each.fail(failure)
        else:
            each.status, each.agent = "restored", agent.id
