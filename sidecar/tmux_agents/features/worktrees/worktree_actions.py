"""Merges and discards a worktree, with the agents that work in it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.features.worktrees.merging.check_command import run_check
from tmux_agents.features.worktrees.merging.merge import Merge, Merged, MergeOptions
from tmux_agents.features.worktrees.removing.occupants import Occupants
from tmux_agents.features.worktrees.removing.removal import kept_because, remove, why_it_must_stay
from tmux_agents.features.worktrees.removing.trash_entry import TrashEntry
from tmux_agents.features.worktrees.repository import Repository, Worktree
from tmux_agents.features.worktrees.task_title import task_title
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.watcher.past_conversation import past_conversation
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True)
class Order:
    """Which worktree is meant, by way of which agent, and which process asks."""

    repository: Repository
    worktree: Worktree
    agent: AgentInfo | None
    caller: int


@dataclass
class Outcome:
    merged: dict[str, object] | None = None
    removed: TrashEntry | None = None
    stopped: list[AgentInfo] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)


class WorktreeActions:
    def __init__(self, watcher: Watcher, occupants: Occupants, changed: Subscribers[[str]]) -> None:
        self._watcher, self._occupants, self._changed = watcher, occupants, changed

    async def merge(
        self, order: Order, options: MergeOptions, *, keep: bool, progress: Callable[[str], None]
    ) -> Outcome:
        """A caller that hangs up before `check` has passed calls the merge off."""
        repository, worktree = order.repository, order.worktree
        await self._occupants.refuse_if_working(worktree.path)
        agent = order.agent or await self._last_agent_in(worktree)
        options = replace(options, task=await self._task_of(agent))
        try:
            merge = await in_own_thread(Merge, repository, worktree, options)
            tip = await in_own_thread(merge.prepare)
            if check := self._watcher.config.in_repository(worktree.path, repository.path).check:
                await run_check(repository, worktree, merge.into, check, progress)
                await in_own_thread(merge.refuse_if_edited, check)
            finishing = self._finish(order, merge, tip, options.how, keep=keep)
            return await self._watcher.run_to_end(finishing)
        except Failure as failure:
            if "ask" in failure.detail:
                live = [each.id for each in await self._occupants.agents_in(worktree.path)]
                named = [agent.id] if agent else []
                is_live = agent and agent.id in live
                failure.detail["agent"] = next(iter(named if is_live else live or named), None)
            raise

    async def discard(self, order: Order, *, force: bool) -> Outcome:
        return await self._watcher.run_to_end(self._discard(order, force=force))

    async def _discard(self, order: Order, *, force: bool) -> Outcome:
        outcome = Outcome()
        try:
            await self._remove(order, outcome, lambda: None, force=force)
        except Failure as failure:
            if failure.code != "agent_busy":
                raise
            raise Failure(failure.code, f"{failure}; end that, or pass --force") from None
        finally:
            self._changed.announce(order.repository.common_dir)
        return outcome

    async def _finish(
        self, order: Order, merge: Merge, tip: str, how: str, *, keep: bool
    ) -> Outcome:
        merged: Merged = await in_own_thread(merge.finish, tip)
        done = {"branch": merge.branch, "into": merge.into, "commit": merged.after, "how": how}
        outcome = Outcome({**done}, warnings=merge.warnings)
        if merged.after == merged.before:
            outcome.warnings.append(f"{merge.into} had all of {merge.branch} already")
        try:
            if not keep:
                await self._refuse_if_it_works_again(order.worktree)
                await self._remove(order, outcome, lambda: merge.why_to_keep(tip, merged))
        except Failure as failure:
            # The merge has happened, so this is no error.
            outcome.warnings.append(str(failure))
        self._changed.announce(order.repository.common_dir)
        return outcome

    async def _refuse_if_it_works_again(self, worktree: Worktree) -> None:
        try:
            await self._occupants.refuse_if_working(worktree.path)
        except Failure as failure:
            raise kept_because(worktree, str(failure).partition(";")[0]) from None

    async def _remove(
        self,
        order: Order,
        outcome: Outcome,
        why_to_keep: Callable[[], str | None],
        *,
        force: bool = False,
    ) -> None:
        """Every guard runs before an agent is stopped, and again just before the folder moves."""
        repository, worktree, occupants = order.repository, order.worktree, self._occupants

        def guard(spared: list[int]) -> None:
            if reason := why_it_must_stay(repository, worktree) or why_to_keep():
                raise kept_because(worktree, reason)
            if not force and (users := occupants.programs_in(worktree.path, spared)):
                raise kept_because(worktree, users, "agent_busy")

        def guard_and_remove() -> TrashEntry:
            with repository.locked():
                guard([order.caller])
                return remove(repository, worktree)

        agents = await occupants.agents_in(worktree.path)
        await in_own_thread(guard, [order.caller, *(agent.process.pid for agent in agents)])
        outcome.stopped, warnings = await occupants.stop_agents(worktree.path, order.caller)
        outcome.warnings += warnings
        outcome.removed = entry = await in_own_thread(guard_and_remove)
        if entry.branch and not entry.with_branch:
            outcome.warnings.append(
                f"the branch {entry.branch} stays, since it was not made for this"
            )
        if await in_own_thread(occupants.has_shell, entry.folder):
            hint = f"cd to {repository.path}"
            outcome.warnings.append(f"a shell was in {entry.path}, and is now in the trash; {hint}")

    async def _last_agent_in(self, worktree: Worktree) -> AgentInfo | None:
        live = await self._occupants.agents_in(worktree.path)
        if live:
            return self._watcher.roster.info_of(min(live, key=lambda each: each.started).id)
        return next(iter(await self._occupants.exited_in(worktree)), None)

    async def _task_of(self, agent: AgentInfo | None) -> str | None:
        if agent is None:
            return None
        if live := self._watcher.roster.get(agent.id):
            return task_title(live.facts.conversation)
        row = self._watcher.roster.stored(agent.id)
        return task_title(await past_conversation(self._watcher.config, row))
