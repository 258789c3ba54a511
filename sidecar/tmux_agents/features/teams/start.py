"""Starting those members of a team that are not running.

A member is known by its origin, and not by its name or its place, which the user may change.
"""

from __future__ import annotations

import asyncio
import functools
import os
from collections.abc import Collection, Sequence
from dataclasses import replace

from tmux_agents.agents.team_settings import Team
from tmux_agents.core.errors import Failure
from tmux_agents.core.recipe import Recipe
from tmux_agents.features.launch.entries import agent_ids
from tmux_agents.features.launch.launcher import PaneTarget
from tmux_agents.features.launch.launches import Launch, Launches, LaunchOrder, LaunchResult
from tmux_agents.features.launch.plan import Plan
from tmux_agents.features.teams import checks
from tmux_agents.features.teams.session import TeamSession
from tmux_agents.features.worktrees.starting.branch_names import stems
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# What became of a member. One that was running already is a plain LiveAgent.
MemberResult = LiveAgent | LaunchResult | Failure


class TeamStart:
    """Serves one `up`."""

    def __init__(
        self,
        watcher: Watcher,
        launches: Launches,
        team: Team,
        order: LaunchOrder,
        size: tuple[int, int] | None,
    ) -> None:
        self._watcher, self._roster, self._launches = watcher, watcher.roster, launches
        self._team, self._order, self._config = team, order, watcher.config
        self._names = checks.agent_names(self._config, team)
        ids = agent_ids(order.agent_id, len(team.agents))
        self._ids = dict(zip(team.agents, ids, strict=True))
        client = max(watcher.clients, key=lambda each: each.activity, default=None)
        size = size or ((client.width, client.height) if client and client.width else None)
        self.session = TeamSession(watcher.tmux, team, size)
        self._opening = asyncio.Lock()

    async def run(self, turn: asyncio.Lock) -> dict[str, MemberResult]:
        """Give each member's result. Only one `up` of a team at a time has the `turn`."""
        async with turn:
            running = await self._running()
            late = await self._late(running)
            # If the sidecar died under this very request, its agents may still lack their prompts.
            due = [
                member
                for member, agent_id in self._ids.items()
                if (member not in running or running[member].id == str(agent_id))
                and member not in late
            ]
            missing = [member for member in due if member not in running]
            if missing:
                self._launches.check_may_launch(self._order)
            here = self._order.around.directory
            began_in = next((agent.origin.team_directory for agent in running.values()), None)
            directory = await asyncio.to_thread(self.session.directory, here, began_in)
            plans = await self._plan_all(due, missing, directory)
            launches = [
                Launch(self._ids[member], plan, functools.partial(self._open, member, directory))
                for member, plan in zip(due, plans, strict=True)
            ]
            launched = await self._launches.start_all(self._order, launches)
            results: dict[str, MemberResult] = {**running, **dict(zip(due, launched, strict=True))}
            for member, result in results.items():
                if isinstance(result, Failure) and result.code == "timeout":
                    await asyncio.to_thread(self.session.mark_late, member)
            return {member: late.get(member) or results[member] for member in self._team.agents}

    async def _late(self, running: Collection[str]) -> dict[str, Failure]:
        """Start no member again while its last command runs, which may yet be its agent."""
        panes = await asyncio.to_thread(self.session.late_panes)
        return {
            member: Failure(
                "blocked", f"its last start still runs in pane {pane}; close that first"
            )
            for member, pane in panes.items()
            if member not in running
        }

    async def _running(self) -> dict[str, LiveAgent]:
        """Find the live members, once those that a restore or an earlier sidecar began are up."""
        key, pending = self._team.key, self._roster.pending_launches.held
        await asyncio.to_thread(self.session.close_empty_panes)
        while any(each.origin.team == key for each in pending.values()):
            await asyncio.sleep(0.1)
        panes = [agent.pane.id for agent in self._roster if agent.origin.team == key]
        await self._watcher.observe(panes, rescan=True)
        newest_first = sorted(self._roster, key=lambda agent: -agent.started)
        running = {a.origin.member or "": a for a in newest_first if a.origin.team == key}
        self.session.members.update({member: agent.pane.id for member, agent in running.items()})
        return running

    async def _plan_all(
        self, due: Sequence[str], missing: Sequence[str], directory: str
    ) -> list[Plan]:
        """Check everything, and fail with all the mistakes together. Nothing is created here."""
        team, tmux = self._team, self._watcher.tmux
        mistakes = [Failure("config", each) for each in team.mistakes]
        mistakes += await asyncio.to_thread(checks.layout_mistakes, tmux, team.layout)
        if due and not checks.is_directory(directory):
            mistakes.append(Failure("not_found", f"there is no directory {directory} to start in"))
        plans = await asyncio.gather(*(self._plan(member, directory) for member in due))
        mistakes += [each for each in plans if isinstance(each, Failure)]
        mistakes += checks.name_mistakes(self._roster, {m: self._names[m] for m in missing})
        ready = [each for each in plans if isinstance(each, Plan)]
        mistakes += checks.branch_mistakes([each.worktree for each in ready if each.worktree])
        if mistakes:
            raise checks.refusal(team, mistakes)
        return ready

    async def _plan(self, member: str, directory: str) -> Plan | Failure:
        asked = Recipe(name=self._names[member])
        own_cwd = self._config.presets.get(member, Recipe()).cwd
        if not (checks.is_directory(directory) or os.path.isabs(own_cwd or "")):
            # That mistake has been noted. The member may have others, which need no directory.
            asked = replace(asked, cwd="/", new_worktree=False)
        around = replace(self._order.around, directory=directory)
        # A team whose name would not do for a branch has that mistake noted too.
        [stem] = stems("team" if self._team.mistakes else self._team.key, [member], of_several=True)
        try:
            plan = await self._launches.plan(member, asked, around, lambda _: stem)
        except Failure as failure:
            return Failure(failure.code, f"{member}: {failure}")
        plan.origin = replace(
            plan.origin, team=self._team.key, member=member, team_directory=directory
        )
        return plan

    async def _open(self, member: str, directory: str, window_name: str) -> PaneTarget:
        async with self._opening:
            return await asyncio.to_thread(self.session.open_pane, member, window_name, directory)
