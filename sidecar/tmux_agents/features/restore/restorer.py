"""Bringing lost agents back, each once, and none holding up another."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.origin import PendingLaunch
from tmux_agents.features.launch import conversations, resume
from tmux_agents.features.launch.choices import LaunchChoices
from tmux_agents.features.launch.launcher import Launcher, PaneTarget
from tmux_agents.features.launch.plan import Plan
from tmux_agents.features.launch.planner import Planner
from tmux_agents.features.restore import lost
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


class Restorer:
    def __init__(
        self, watcher: Watcher, planner: Planner, choices: LaunchChoices, launcher: Launcher
    ) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self._planner, self._choices, self._launcher = planner, choices, launcher
        self._turn = asyncio.Lock()

    async def lost(self) -> list[StoredAgent]:
        return await in_own_thread(lost.still_lost, await self._roster.rows(), self._roster.server)

    async def restore(
        self,
        target_for: Callable[[StoredAgent], Awaitable[PaneTarget | None]],
        variables: Mapping[str, str],
        path: str | None,
        *,
        dry_run: bool = False,
    ) -> list[RestoreResult]:
        """Resume the lost agents. One for which `target_for` has no place stays lost."""
        async with self._turn:
            await self._watcher.observe([a.pane.id for a in self._roster], rescan=True)
            results = [RestoreResult(row) for row in await self.lost()]
            if not results:
                return []
            rows = [each.row for each in results]
            config_dirs = await self._choices.config_dirs(variables, rows)
            targets = await asyncio.gather(*map(target_for, rows))
            plans = await asyncio.gather(*(self._plan(each, config_dirs, path) for each in results))
            ready = [
                (each, plan, target)
                for each, plan, target in zip(results, plans, targets, strict=True)
                if plan and target and not dry_run
            ]
            # Whoever needs a new name must not take one that another is about to get back.
            names = {each.row.info.name.casefold(): each for each, _, _ in ready}
            ready.sort(key=lambda job: not self._keeps_name(job[0], names))
            launches = [
                self._launch(each, plan, pending, target)
                for each, plan, target in ready
                if (pending := self._reserve(each, plan))
            ]
            await asyncio.gather(*launches)
            return results

    def _keeps_name(self, each: RestoreResult, names: Mapping[str, RestoreResult]) -> bool:
        name = each.row.info.name
        return names[name.casefold()] is each and self._roster.is_free(name)

    async def _plan(
        self, each: RestoreResult, config_dirs: Sequence[conversations.ConfigDir], path: str | None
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

    async def _launch(
        self, each: RestoreResult, plan: Plan, pending: PendingLaunch, target: PaneTarget
    ) -> None:
        try:
            agent = await self._launcher.launch(plan, pending, target, lambda _: None)
        except Failure as failure:
            each.fail(failure)
        else:
            each.status, each.agent = "restored", agent.id
