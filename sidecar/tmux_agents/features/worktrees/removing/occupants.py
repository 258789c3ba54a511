"""Finds the agents and other programs in a worktree, and stops the agents before it is removed."""

from __future__ import annotations

import asyncio

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.decide import IN_A_TURN
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import State
from tmux_agents.features.stop.stop import stop
from tmux_agents.features.worktrees.folders import is_inside
from tmux_agents.features.worktrees.removing.folder_users import (
    FolderUser,
    unrelated_to,
    users_of,
)
from tmux_agents.features.worktrees.repository import Worktree
from tmux_agents.host.busy_folders import is_busy
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# An agent's children, such as its MCP servers, end a moment after it does.
_TRIES, _PAUSE = 15, 0.2
_BUSY = "an agent is starting in it, or `setup` or `check` is running"


class Occupants:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._roster = watcher, watcher.roster

    async def agents_in(self, folder: str) -> list[LiveAgent]:
        """List the agents that are in this folder, after a fresh look at them."""
        await self._watcher.observe(rescan=True)
        await self._watcher.observe([agent.pane.id for agent in self._agents_in(folder)])
        return self._agents_in(folder)

    async def exited_in(self, worktree: Worktree) -> list[AgentInfo]:
        rows = await self._roster.exited.all()
        there = (row for row in rows if is_inside(row.info.cwd, worktree.path))
        return [row.info for row in there if worktree.existed_at(row.verdict.since)]

    async def refuse_if_working(self, folder: str) -> None:
        await self.agents_in(folder)
        for agent in (each for each in self._roster if is_inside(each.cwd, folder)):
            if agent.verdict.state in IN_A_TURN:
                is_asking = agent.verdict.state is State.BLOCKED
                hint = "answer it first" if is_asking else "wait for it, or interrupt it"
                raise Failure("agent_busy", f"{agent.name} is {agent.verdict.state.value}; {hint}")
            if agent.queued:
                hint = f"`tmux-agents outbox {agent.name}` lists them"
                raise Failure("agent_busy", f"messages are waiting for {agent.name}; {hint}")

    def programs_in(self, folder: str, pids: list[int]) -> str | None:
        """Say what runs in the folder, apart from shells and the jobs of these processes."""
        others = unrelated_to(self._watcher.table, self._users(folder), pids)
        return _used_by(folder, [user for user in others if not user.is_shell])

    def anyone(self, folder: str) -> str | None:
        """Say who uses the folder, be it only a shell. Any thread may call this."""
        infos = list(self._roster.infos.values())
        named = [each.name for each in infos if is_inside(each.cwd, folder)]
        return (
            f"it is in use by {', '.join(named)}"
            if named
            else _used_by(folder, self._users(folder))
        )

    def has_shell(self, folder: str) -> bool:
        return any(user.is_shell for user in self._users(folder))

    async def stop_agents(self, folder: str, caller: int) -> tuple[list[AgentInfo], list[str]]:
        """Return the agents that were stopped, and the warnings."""
        agents, warnings = await self.agents_in(folder), []
        for agent in agents:
            warnings += await stop(self._watcher, agent, force=False)
        for _ in range(_TRIES if agents else 0):
            if not await in_own_thread(self.programs_in, folder, [caller]):
                break
            await asyncio.sleep(_PAUSE)
        return [self._roster.info_of(agent.id) for agent in agents], warnings

    def _agents_in(self, folder: str) -> list[LiveAgent]:
        # A tool that only reports its state cannot be stopped, and counts as any other program.
        return [agent for agent in self._roster if agent.profile and is_inside(agent.cwd, folder)]

    def _users(self, folder: str) -> list[FolderUser]:
        profiles = self._watcher.config.profiles.values()

        def is_daemon(argv: list[str]) -> bool:
            return any(profile.is_shared_daemon(argv) for profile in profiles)

        return users_of(self._watcher.table, folder, is_daemon)


def _used_by(folder: str, users: list[FolderUser]) -> str | None:
    if is_busy(folder):
        return _BUSY
    return f"it is in use by {', '.join(map(str, users[:5]))}" if users else None
