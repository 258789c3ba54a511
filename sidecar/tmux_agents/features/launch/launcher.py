"""Carrying out a plan: a name, a worktree, a pane, and the wait until the agent is there."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.names import window_name_for
from tmux_agents.core.origin import PendingLaunch
from tmux_agents.core.states import State
from tmux_agents.features.launch.launch_worktrees import LaunchWorktrees
from tmux_agents.features.launch.plan import Plan
from tmux_agents.features.launch.setup_progress import SetupProgress
from tmux_agents.features.launch.update_menu import highlighted, skip_update
from tmux_agents.features.worktrees.removing.occupants import Occupants
from tmux_agents.host import panes
from tmux_agents.host.git import checkout_of
from tmux_agents.host.panes import go_to
from tmux_agents.host.shells import is_idle_shell, is_shell
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

_PATIENCE = 60.0
# After a longer set-up the user may be typing elsewhere, and those keys must not reach the agent.
_STILL_EXPECTED = 3.0


@dataclass(frozen=True)
class PaneTarget:
    """The pane or session that a new agent goes beside or into, and the client that follows."""

    beside: str
    client: str | None = None
    # In that very pane, in place of its idle shell; and whether a shell follows the agent.
    inside: bool = False
    shell: bool = False
    # In that very pane, which has just been opened for the agent.
    opened: bool = False
    # The name of that pane's window, if we chose it for this agent.
    window_name: str | None = None


# Opens a pane once the agent's worktree is ready. It is given the name for a window of its own.
OpenPane = Callable[[str], Awaitable[PaneTarget]]


class Launcher:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._roster, self._tmux = watcher, watcher.roster, watcher.tmux
        self._pending_launches = watcher.roster.pending_launches
        self._worktrees = LaunchWorktrees(Occupants(watcher))

    def recover(self) -> None:
        """Finish the launches that an earlier sidecar began."""
        for pending in list(self._pending_launches.held.values()):
            self._watcher.in_background(self.arrival(pending, lambda _: None))

    async def launch(
        self,
        plan: Plan,
        pending: PendingLaunch,
        target: PaneTarget | OpenPane,
        arrived: Callable[[LiveAgent], None],
        progress: SetupProgress | None = None,
    ) -> LiveAgent:
        """Start the agent. A failure leaves no pane, no record, and no new empty worktree."""
        progress = progress or SetupProgress(lambda _: None, None)
        began = time.monotonic()
        try:
            async with self._worktrees.entered(plan, pending.id, progress) as cwd:
                if not isinstance(target, PaneTarget):
                    target = await target(_window_name(plan, pending, cwd))
                if time.monotonic() - began > _STILL_EXPECTED:
                    target = replace(target, client=None)
                return await self._start(plan, cwd, pending, target, arrived)
        finally:
            self._pending_launches.release(pending.id)

    async def _start(
        self,
        plan: Plan,
        cwd: str,
        pending: PendingLaunch,
        target: PaneTarget,
        arrived: Callable[[LiveAgent], None],
    ) -> LiveAgent:
        window = target.window_name if target.beside[0] == "%" else _window_name(plan, pending, cwd)
        pane = await self._pane_at(target, window or pending.name, cwd)
        try:
            pending = replace(pending, pane=pane, borrowed=target.inside)
            self._pending_launches.hold(pending)
            argv = panes.then_shell(plan.argv) if target.shell else plan.argv
            owned = (pending.id, window) if window else None
            await asyncio.to_thread(
                panes.start_in, self._tmux, pane, cwd, argv, plan.variables, owned
            )
            if target.client:
                with contextlib.suppress(Failure):
                    await asyncio.to_thread(go_to, self._tmux, target.client, pane)
            return await self.arrival(pending, arrived)
        except Failure as failure:
            if failure.code != "timeout" and pending.id in self._pending_launches.held:
                await self._vacate(pending)
            raise

    async def arrival(
        self, pending: PendingLaunch, arrived: Callable[[LiveAgent], None]
    ) -> LiveAgent:
        """Wait until it is ready, running or blocked. `arrived` is called as soon as it is."""
        pane, deadline = pending.pane or "", time.monotonic() + _PATIENCE
        try:
            agent = await self._appeared(pending, deadline)
            if agent and not await self._came_up(agent, deadline):
                if self._roster.info_of(agent.id).reason == "stopped":
                    await asyncio.to_thread(panes.let_close, self._tmux, pane)
                    raise Failure("agent_exited", f"{agent.name} was stopped as it started")
                agent = None
            if agent is None and await self._has_ended(pending):
                words = await self._vacate(pending)
                self._roster.forget(pending.id)
                raise Failure(
                    "spawn_failed", f"{pending.kind} ended as it started:\n{words}".strip()
                )
            await asyncio.to_thread(panes.let_close, self._tmux, pane)
            if agent is None:
                hint = f"see what its command does in pane {pane}"
                raise Failure("timeout", f"no {pending.kind} has come up; {hint}")
            arrived(agent)
            return agent
        finally:
            self._pending_launches.release(pending.id)

    async def _pane_at(self, target: PaneTarget, name: str, cwd: str) -> str:
        if target.opened:
            return target.beside
        if not target.inside:
            split = target.beside[0] == "%"
            return await asyncio.to_thread(
                panes.open_pane, self._tmux, target.beside, name, cwd, split=split
            )
        # A restored title can say `Action Required`, which would be read as the new agent's.
        await asyncio.to_thread(self._tmux.run, "select-pane", "-t", target.beside, "-T", "")
        pane = self._watcher.panes.get(target.beside)
        if pane is None or not await is_idle_shell(self._watcher.table, pane.pid):
            raise Failure("spawn_failed", f"pane {target.beside} holds no idle shell")
        return pane.id

    async def _vacate(self, pending: PendingLaunch) -> str:
        leave = panes.give_back if pending.borrowed else panes.close_pane
        return await asyncio.to_thread(leave, self._tmux, pending.pane or "")

    async def _appeared(self, pending: PendingLaunch, deadline: float) -> LiveAgent | None:
        pane, pause = pending.pane or "", 0.02
        while time.monotonic() < deadline:
            await self._watcher.observe([pane], rescan=True)
            if agent := self._roster.get(pending.id):
                return agent
            if self._is_over(pending):
                break
            await asyncio.sleep(pause := min(0.25, pause * 1.5))
        return None

    async def _came_up(self, agent: LiveAgent, deadline: float) -> bool:
        answered = False
        while not agent.gone and time.monotonic() < deadline:
            if not answered and highlighted(agent):
                answered = True
                await skip_update(self._watcher, agent)
            elif agent.verdict.state is State.RUNNING or (
                agent.verdict.state is not State.STARTING and agent.verdict.recheck is None
            ):
                break
            else:
                # While it draws without a pause, the watcher would look only once a second.
                await agent.changed(0.15)
                await self._watcher.look(agent)
        return not agent.gone

    async def _has_ended(self, pending: PendingLaunch) -> bool:
        """Wait briefly for its pane to end, since a wrapper can outlive its agent."""
        for _ in range(40):
            await self._watcher.observe(rescan=True)
            if self._is_over(pending):
                return True
            await asyncio.sleep(0.05)
        return False

    def _is_over(self, pending: PendingLaunch) -> bool:
        pane = self._watcher.panes.get(pending.pane or "")
        if pane is None or pane.dead:
            return True
        return pending.borrowed and is_shell(self._watcher.table, pane.pid)


def _window_name(plan: Plan, pending: PendingLaunch, cwd: str) -> str:
    checkout = None if plan.origin.remote else checkout_of(cwd)
    return window_name_for(pending.name, checkout.worktree_info if checkout else None)
