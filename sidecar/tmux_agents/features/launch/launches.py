"""Spawning and resuming agents. Other features start agents through this class."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Coroutine, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

from tmux_agents.core.errors import Failure
from tmux_agents.core.message import Message
from tmux_agents.core.origin import PendingLaunch
from tmux_agents.core.recipe import Recipe
from tmux_agents.features.launch import conversations, resume
from tmux_agents.features.launch.choices import LaunchChoices
from tmux_agents.features.launch.entries import agent_ids, numbered
from tmux_agents.features.launch.launch_worktrees import order_for
from tmux_agents.features.launch.launcher import Launcher, OpenPane, PaneTarget
from tmux_agents.features.launch.plan import Plan
from tmux_agents.features.launch.planner import Planner
from tmux_agents.features.launch.resume_directory import resume_directory
from tmux_agents.features.launch.setup_progress import SetupProgress
from tmux_agents.features.launch.surroundings import Surroundings, target_near
from tmux_agents.features.messages.messenger import Messenger, message_ids
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.features.teamwork.policy_checks import PolicyChecks
from tmux_agents.features.worktrees.starting.branch_names import slug, stems
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

_T = TypeVar("_T")
_Reserved = tuple[PendingLaunch, PaneTarget | OpenPane]


@dataclass(frozen=True)
class LaunchOrder:
    """Who asks for an agent, and from where."""

    # This becomes the agent's id, so that a retry after a crash finds what it began.
    agent_id: uuid.UUID
    caller: Caller | None
    around: Surroundings
    progress: SetupProgress


@dataclass(frozen=True)
class LaunchResult:
    agent: LiveAgent
    warnings: tuple[str, ...]
    # Its first messages, which are in the outbox by now.
    messages: tuple[Message, ...]
    in_new_worktree: bool = False


@dataclass(frozen=True)
class Launch:
    """One of the agents that an order asks for."""

    agent_id: uuid.UUID
    plan: Plan
    # Without this, its pane goes near the caller's.
    open_pane: OpenPane | None = None


class Launches:
    """Once begun, a launch is finished or taken back, even if its caller stops waiting."""

    def __init__(
        self,
        watcher: Watcher,
        planner: Planner,
        launcher: Launcher,
        choices: LaunchChoices,
        messenger: Messenger,
        policy: PolicyChecks,
    ) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self._planner, self._launcher, self._choices = planner, launcher, choices
        self._messenger, self._policy = messenger, policy

    async def spawn(
        self,
        order: LaunchOrder,
        entries: Sequence[str],
        asked: Recipe,
        *,
        picker: bool = False,
        needs_prompt: bool = False,
        stem: str | None = None,
    ) -> list[LaunchResult | Failure]:
        """Start an agent for each kind or preset, once all of them have been checked.

        With `picker` it opens its own list of conversations. `stem` names new worktrees in place
        of the prompt.
        """

        async def make_plan(index: int) -> Plan:
            def stem_for(prompt: str | None) -> str:
                return stems(stem or slug(prompt), entries)[index]

            plan = await self.plan(entries[index], asked, order.around, stem_for, picker=picker)
            if needs_prompt and plan.recipe.prompt is None:
                raise Failure("usage", "--wait goes with --prompt")
            if asked.base is not None and not plan.worktree:
                raise Failure("usage", "--base goes with --worktree or --new-worktree")
            return plan

        async def job() -> list[LaunchResult | Failure]:
            self.check_may_launch(order)
            plans = [await make_plan(index) for index in range(len(entries))]
            for plan, name in zip(plans, numbered([p.recipe.name for p in plans]), strict=True):
                plan.recipe = replace(plan.recipe, name=name)
            return await self._launch_all(order, plans, own_arguments=bool(asked.args))

        return await self._await(order, job())

    async def resume(
        self,
        order: LaunchOrder,
        target: str,
        *,
        kind: str | None = None,
        name: str | None = None,
        split: bool = False,
    ) -> LaunchResult:
        """Open the conversation that has this id, or that this exited agent had."""

        async def make_plan() -> Plan:
            await self._refuse_if_open(target, str(order.agent_id))
            found = await self._find_conversation(target, kind, order.around)
            watcher = self._watcher
            if self._roster.get(str(order.agent_id)):
                asked = Recipe(cwd=(await in_own_thread(resume_directory, found)).path)
                found_kind = found.config_dir.profile.kind
                return await self._planner.outline(watcher.config, found_kind, asked, "/", None)
            plan = await resume.plan_resume(
                self._planner, watcher.config, watcher.table, found, order.around.path
            )
            was = found.agent.info.name if found.agent else None
            chosen = name or (was if was and self._roster.is_free(was) else None)
            plan.recipe = replace(plan.recipe, name=chosen, split=split)
            return plan

        return await self.start_one(order, make_plan)

    async def start_one(
        self, order: LaunchOrder, make_plan: Callable[[], Awaitable[Plan]]
    ) -> LaunchResult:
        async def job() -> LaunchResult:
            self.check_may_launch(order)
            [result] = await self._launch_all(order, [await make_plan()], own_arguments=False)
            if isinstance(result, Failure):
                raise result
            return result

        return await self._await(order, job())

    async def plan(
        self,
        what: str,
        asked: Recipe,
        around: Surroundings,
        stem_for: Callable[[str | None], str],
        *,
        picker: bool = False,
    ) -> Plan:
        """Check a kind or a preset. `stem_for` names a new worktree, given the prompt."""
        plan = await self._choices.outline(what, asked, around)
        opening = plan.profile.launch.picker if picker else None
        if opening == ():
            raise Failure("usage", f"{plan.profile.label} has no picker of its own")
        await self._planner.complete(plan, self._watcher.config, opening)
        if plan.recipe.wants_worktree:
            plan.worktree = await in_own_thread(order_for, plan, stem_for(plan.recipe.prompt))
        return plan

    async def _await(self, order: LaunchOrder, job: Coroutine[Any, Any, _T]) -> _T:
        # A worktree's set-up can take minutes.
        with self._watcher.waiting(order.caller.id if order.caller else None):
            return await self._watcher.run_to_end(job)

    def check_may_launch(self, order: LaunchOrder) -> None:
        agent_id = str(order.agent_id)
        if agent_id not in self._roster.pending_launches.held and not self._roster.get(agent_id):
            self._policy.check_may_launch(order.caller)

    async def _launch_all(
        self, order: LaunchOrder, plans: Sequence[Plan], *, own_arguments: bool
    ) -> list[LaunchResult | Failure]:
        ids = agent_ids(order.agent_id, len(plans))
        launches = [Launch(*pair) for pair in zip(ids, plans, strict=True)]
        return await self.start_all(order, launches, own_arguments=own_arguments)

    async def start_all(
        self, order: LaunchOrder, launches: Sequence[Launch], *, own_arguments: bool = False
    ) -> list[LaunchResult | Failure]:
        """Reserve a place for all of them or for none, and then start them side by side.

        Run this with `Watcher.run_to_end`, so that it goes on if its caller stops waiting.
        """
        roster = self._roster
        _warn_of_sharing([each.plan for each in launches])
        while any(str(each.agent_id) in roster.pending_launches.held for each in launches):
            await asyncio.sleep(0.1)
        reserved: dict[uuid.UUID, _Reserved] = {}
        try:
            for each in launches:
                # An earlier try of this request may have started it.
                if not (roster.get(str(each.agent_id)) or roster.exited.get(str(each.agent_id))):
                    reserved[each.agent_id] = self._reserve(order, each, own_arguments)
        except Failure:
            for pending, _ in reserved.values():
                roster.pending_launches.release(pending.id)
            raise
        return await asyncio.gather(
            *(self._launch(order, each, reserved.get(each.agent_id)) for each in launches)
        )

    def _reserve(self, order: LaunchOrder, launch: Launch, own_arguments: bool) -> _Reserved:
        caller, plan = order.caller, launch.plan
        if caller:
            self._policy.check_launch(
                caller,
                plan.profile,
                skips=plan.expected.permissions == "skip",
                own_arguments=own_arguments,
                has_effort=bool(plan.recipe.effort or plan.has_history),
            )
        if plan.messages:
            self._roster.store.check_writable()
        origin = replace(plan.origin, parent=caller.id if caller else None)
        # The client goes to the first of several.
        around = replace(order.around, go=order.around.go and launch.agent_id == order.agent_id)
        split = bool(plan.recipe.split)
        target = launch.open_pane or target_near(self._watcher, around, split=split)
        kind, name = plan.profile.kind, plan.recipe.name
        return self._roster.reserve(str(launch.agent_id), kind, name, origin), target

    async def _launch(
        self, order: LaunchOrder, launch: Launch, reserved: _Reserved | None
    ) -> LaunchResult | Failure:
        plan = launch.plan
        posted: list[Message] = []

        def arrived(agent: LiveAgent) -> None:
            ids = message_ids(launch.agent_id.hex, len(plan.messages))
            for text, message_id in zip(plan.messages, ids, strict=True):
                posted.append(self._messenger.post(order.caller, agent, text, message_id))

        try:
            if reserved:
                agent = await self._launcher.launch(plan, *reserved, arrived, order.progress)
            elif started := self._roster.get(str(launch.agent_id)):
                arrived(agent := started)
            else:
                name = self._roster.info_of(str(launch.agent_id)).name
                raise Failure("agent_exited", f"{name} was started, and has exited since")
        except Failure as failure:
            return failure
        is_new = plan.worktree is not None and plan.worktree.is_new
        return LaunchResult(agent, tuple(plan.warnings), tuple(posted), is_new)

    async def _refuse_if_open(self, target: str, own_id: str) -> None:
        target = target.strip().lower()
        others = [agent for agent in self._roster if agent.id != own_id]
        known_as = {a: (a.id, a.pane.id, (a.conversation_id or a.id).lower()) for a in others}
        live = next((agent for agent, names in known_as.items() if target in names), None)
        namesake = next((agent for agent in others if target == agent.name.lower()), None)
        if namesake and not live and not await self._roster.exited.has(target):
            live = namesake
        if live:
            raise Failure(
                "conversation_open", f"{live.name} has it open; `attach {live.name}` goes there"
            )

    async def _find_conversation(
        self, target: str, kind: str | None, around: Surroundings
    ) -> conversations.Resumable:
        exited = await self._roster.exited.all()
        config_dirs = await self._choices.config_dirs(around.variables, exited)
        if kind is None:
            return await in_own_thread(conversations.find, target, config_dirs, exited)
        return await in_own_thread(
            conversations.find_of_kind, target, kind, around.directory, config_dirs, exited
        )


def _warn_of_sharing(plans: Sequence[Plan]) -> None:
    with_task = [plan for plan in plans if plan.recipe.prompt and not plan.recipe.new_worktree]
    places = [(plan.cwd, plan.recipe.worktree) for plan in with_task]
    if len(set(places)) < len(places):
        hint = "--new-worktree gives each its own"
        plans[0].warnings.append(f"these agents work on the same files; {hint}")
