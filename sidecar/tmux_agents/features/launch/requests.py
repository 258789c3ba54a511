"""Answers to the commands that start agents."""

from __future__ import annotations

import asyncio
import time
import uuid
from collections.abc import Awaitable, Callable
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.message import Message
from tmux_agents.core.recipe import SPAWN_FLAGS, Recipe
from tmux_agents.core.states import State
from tmux_agents.features.launch import conversations, resume
from tmux_agents.features.launch.choices import config_dirs_of
from tmux_agents.features.launch.launcher import Launcher
from tmux_agents.features.launch.pane_target import target_near
from tmux_agents.features.launch.plan import Plan
from tmux_agents.features.launch.planner import Planner, efforts_for
from tmux_agents.features.launch.shell_environment import ShellEnvironment
from tmux_agents.features.messages.requests import MessageRequests
from tmux_agents.features.plugin.config_reload import ConfigReload
from tmux_agents.features.restore.restorer import Restorer
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.features.teamwork.callers import ancestor_of, caller_of
from tmux_agents.features.teamwork.policy_checks import PolicyChecks
from tmux_agents.host.panes import go_to
from tmux_agents.server.request_socket import Answer, Handler, Request
from tmux_agents.watcher.description import describe
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher


class LaunchRequests:
    def __init__(
        self,
        watcher: Watcher,
        config_reload: ConfigReload,
        messages: MessageRequests,
        policy: PolicyChecks,
        shell: ShellEnvironment,
    ) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self._config_reload, self._messages, self._policy = config_reload, messages, policy
        self._shell = shell
        self._planner = Planner(watcher.tmux, self._shell)
        self.launcher = Launcher(watcher)
        self.restorer = Restorer(watcher, self._planner, self._shell, self.launcher)
        self.handlers: dict[str, Handler] = {
            "spawn": lambda request: self._start(request, self._plan_spawn),
            "resume": lambda request: self._start(request, self._plan_resume),
            "efforts": self._efforts,
            "tools_listed": self._tools_listed,
            "go": self._go,
        }

    async def _start(
        self, request: Request, make_plan: Callable[[Request], Awaitable[Plan]]
    ) -> Answer:
        self._config_reload.check_config()
        # The request's id is the agent's, so a retry after a crash finds what it began.
        agent_id = str(uuid.UUID(request.id, version=4))
        await self._watcher.observe(rescan=True)
        caller = await caller_of(self._watcher, request)
        # Once begun, a launch is finished or taken back, whoever still waits for it.
        job = self._watcher.in_background(self._launch(request, caller, agent_id, make_plan))
        agent, warnings, posted = await asyncio.shield(job)
        answer: Answer = {}
        if posted:
            answer = await self._messages.follow(request, caller, posted[-1])
        if agent.verdict.state in (State.STARTING, State.UNKNOWN):
            warnings.append(f"{agent.name} runs, but its composer does not show; look at its pane")
        warnings += answer.get("warnings", [])
        return {**answer, "agent": self._roster.info_of(agent.id).as_json(), "warnings": warnings}

    async def _launch(
        self,
        request: Request,
        caller: Caller | None,
        agent_id: str,
        make_plan: Callable[[Request], Awaitable[Plan]],
    ) -> tuple[LiveAgent, list[str], list[Message]]:
        if agent_id not in self._roster.pending_launches.held and not self._roster.get(agent_id):
            self._policy.check_may_launch(caller)
        plan = await make_plan(request)
        if request["wait"] and plan.recipe.prompt is None:
            raise Failure("usage", "--wait goes with --prompt")
        posted: list[Message] = []

        def arrived(agent: LiveAgent) -> None:
            for number, text in enumerate(plan.messages, 1):
                suffix = f"-{number}" * (len(plan.messages) > 1)
                posted.append(self._messages.post(request, caller, agent, text, suffix))

        while agent_id in self._roster.pending_launches.held:
            await asyncio.sleep(0.1)
        if agent := self._roster.get(agent_id):
            arrived(agent)
        else:
            self._policy.check_launch(caller, plan, own_arguments=bool(request["args"]))
            if plan.messages:
                self._roster.store.check_writable()
            origin = replace(plan.origin, parent=caller.id if caller else None)
            target = target_near(self._watcher, request, split=bool(plan.recipe.split))
            pending = self._roster.reserve(agent_id, plan.profile.kind, plan.recipe.name, origin)
            agent = await self.launcher.launch(plan, pending, target, arrived)
        return agent, plan.warnings, posted

    async def _outline(self, request: Request) -> Plan:
        asked = Recipe(
            **{flag: request[flag] for flag in SPAWN_FLAGS},
            split=request["split"] or None,
            args=tuple(request["args"] or ()),
        )
        config = self._watcher.config
        here = request["here"] or "/"
        plan = await self._planner.outline(config, request["what"], asked, here, request["path"])
        adapter = plan.profile.adapter
        # The caller's own config folder, unless the user's settings name another.
        variable = adapter.home_variable if adapter else ""
        if variable not in plan.recipe.env and (home := (request["variables"] or {}).get(variable)):
            plan.set_variable(variable, home)
        return plan

    async def _plan_spawn(self, request: Request) -> Plan:
        plan = await self._outline(request)
        picker = plan.profile.launch.picker if request["picker"] else None
        if picker == ():
            raise Failure("usage", f"{plan.profile.label} has no picker of its own")
        await self._planner.complete(plan, self._watcher.config, picker)
        return plan

    async def _plan_resume(self, request: Request) -> Plan:
        target = request["target"].strip().lower()
        retried = str(uuid.UUID(request.id, version=4))
        others = [agent for agent in self._roster if agent.id != retried]
        exited = self._roster.exited_rows()
        known_as = {a: (a.id, a.pane.id, (a.conversation_id or a.id).lower()) for a in others}
        live = next((agent for agent, names in known_as.items() if target in names), None)
        if not any(target == row.info.name.lower() for row in exited):
            live = live or next((a for a in others if target == a.name.lower()), None)
        if live:
            raise Failure(
                "conversation_open", f"{live.name} has it open; `attach {live.name}` goes there"
            )
        config_dirs = await config_dirs_of(self._watcher, self._shell, request)
        if request["kind"] is None:
            found = await asyncio.to_thread(
                conversations.find, request["target"], config_dirs, exited
            )
        else:
            wanted = (request["target"], request["kind"], request["here"] or "/")
            found = await asyncio.to_thread(
                conversations.find_of_kind, *wanted, config_dirs, exited
            )
        if self._roster.get(retried):
            asked = Recipe(cwd=found.past.cwd)
            return await self._planner.outline(
                self._watcher.config, found.config_dir.profile.kind, asked, "/", None
            )
        watcher = self._watcher
        plan = await resume.plan_resume(
            self._planner, watcher.config, watcher.table, found, request["path"]
        )
        was = found.agent.info.name if found.agent else None
        name = request["name"] or (was if was and self._roster.is_free(was) else None)
        plan.recipe = replace(plan.recipe, name=name, split=request["split"])
        return plan

    async def _efforts(self, request: Request) -> Answer:
        """`ask` if the agent wants an effort chosen, and nothing has given one."""
        plan = await self._outline(request)
        ask = plan.profile.launch.asks_effort and not plan.expected.effort
        catalog = await self._planner.catalog(plan) if ask or request["models"] else None
        models = list(catalog.efforts) if catalog else []
        return {"ask": ask, "efforts": efforts_for(plan, catalog), "models": models}

    async def _tools_listed(self, request: Request) -> Answer:
        self._config_reload.check_config()
        await self._watcher.observe(rescan=True)
        if agent := ancestor_of(self._watcher, request):
            agent.tools_at = time.time()
        return {"allow_spawn": self._watcher.config.policy.allow_spawn}

    async def _go(self, request: Request) -> Answer:
        agent = await self._watcher.find(request["target"])
        client = self._watcher.client(request["client"])
        await asyncio.to_thread(go_to, self._watcher.tmux, client.name, agent.pane.id)
        return {"agent": describe(agent).as_json()}
