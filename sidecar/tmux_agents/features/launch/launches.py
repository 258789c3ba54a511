"""Spawning and resuming agents. Other features start agents through this class."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Coroutine
from dataclasses import dataclass, replace
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.message import Message
from tmux_agents.core.recipe import Recipe
from tmux_agents.features.launch import conversations, resume
from tmux_agents.features.launch.choices import LaunchChoices
from tmux_agents.features.launch.launcher import Launcher
from tmux_agents.features.launch.plan import Plan
from tmux_agents.features.launch.planner import Planner
from tmux_agents.features.launch.surroundings import Surroundings, target_near
from tmux_agents.features.messages.messenger import Messenger, message_ids
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.features.teamwork.policy_checks import PolicyChecks
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True)
class LaunchOrder:
    """Who asks for an agent, and from where."""

    # This becomes the agent's id, so that a retry after a crash finds what it began.
    agent_id: uuid.UUID
    caller: Caller | None
    around: Surroundings


@dataclass(frozen=True)
class LaunchResult:
    agent: LiveAgent
    warnings: tuple[str, ...]
    # Its first messages, which are in the outbox by now.
    messages: tuple[Message, ...]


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
        what: str,
        asked: Recipe,
        *,
        picker: bool = False,
        needs_prompt: bool = False,
    ) -> LaunchResult:
        """Start a kind or a preset. With `picker` it opens its own list of conversations."""

        async def make_plan() -> Plan:
            plan = await self._choices.outline(what, asked, order.around)
            opening = plan.profile.launch.picker if picker else None
            if opening == ():
                raise Failure("usage", f"{plan.profile.label} has no picker of its own")
            await self._planner.complete(plan, self._watcher.config, opening)
            if needs_prompt and plan.recipe.prompt is None:
                raise Failure("usage", "--wait goes with --prompt")
            return plan

        job = self._launch(order, make_plan, own_arguments=bool(asked.args))
        return await self._await(order, job)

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
                asked, found_kind = Recipe(cwd=found.past.cwd), found.config_dir.profile.kind
                return await self._planner.outline(watcher.config, found_kind, asked, "/", None)
            plan = await resume.plan_resume(
                self._planner, watcher.config, watcher.table, found, order.around.path
            )
            was = found.agent.info.name if found.agent else None
            chosen = name or (was if was and self._roster.is_free(was) else None)
            plan.recipe = replace(plan.recipe, name=chosen, split=split)
            return plan

        job = self._launch(order, make_plan, own_arguments=False)
        return await self._await(order, job)

    async def _await(
        self, order: LaunchOrder, job: Coroutine[Any, Any, LaunchResult]
    ) -> LaunchResult:
        # A worktree's set-up can take minutes.
        with self._watcher.waiting(order.caller.id if order.caller else None):
            return await self._watcher.run_to_end(job)

    async def _launch(
        self, order: LaunchOrder, make_plan: Callable[[], Awaitable[Plan]], *, own_arguments: bool
    ) -> LaunchResult:
        agent_id, caller = str(order.agent_id), order.caller
        if agent_id not in self._roster.pending_launches.held and not self._roster.get(agent_id):
            self._policy.check_may_launch(caller)
        plan = await make_plan()
        posted: list[Message] = []

        def arrived(agent: LiveAgent) -> None:
            ids = message_ids(order.agent_id.hex, len(plan.messages))
            for text, message_id in zip(plan.messages, ids, strict=True):
                posted.append(self._messenger.post(caller, agent, text, message_id))

        while agent_id in self._roster.pending_launches.held:
            await asyncio.sleep(0.1)
        if agent := self._roster.get(agent_id):
            arrived(agent)
        else:
            if caller:
                self._policy.check_launch(
                    caller,
                    plan.profile,
                    skips=plan.expected.permissions == "skip",
                    own_arguments=own_arguments,
                    has_effort=bool(plan.recipe.effort or plan.origin.resumed_from),
                )
            if plan.messages:
                self._roster.store.check_writable()
            origin = replace(plan.origin, parent=caller.id if caller else None)
            target = target_near(self._watcher, order.around, split=bool(plan.recipe.split))
            pending = self._roster.reserve(agent_id, plan.profile.kind, plan.recipe.name, origin)
            agent = await self._launcher.launch(plan, pending, target, arrived)
        return LaunchResult(agent, tuple(plan.warnings), tuple(posted))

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
