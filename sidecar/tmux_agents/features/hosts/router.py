"""Decides whether a request is about another host, and then who answers it."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Awaitable, Callable
from dataclasses import asdict
from functools import partial

from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import without_host
from tmux_agents.core.protocol import Answer, Locally, UnparsedRequest
from tmux_agents.features.actions.requests import action_named
from tmux_agents.features.hosts import forwarding, hints
from tmux_agents.features.hosts.board_requests import BoardRequests
from tmux_agents.features.hosts.commands import command_for
from tmux_agents.features.hosts.forwarding import ACTS, READS, find_live, forward, subject_of
from tmux_agents.features.hosts.host import Host
from tmux_agents.features.hosts.hosts import Hosts
from tmux_agents.features.hosts.outbox_requests import HostOutboxRequests
from tmux_agents.features.hosts.sending import HostMessenger
from tmux_agents.features.hosts.several import SeveralTargets, check_chain
from tmux_agents.features.hosts.views import Views
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.teamwork.callers import is_an_agent
from tmux_agents.host.panes import go_to
from tmux_agents.watcher.watcher import Watcher

_Job = Callable[[], Awaitable[Answer]]
_ON_A_MESSAGE = ("cancel", "edit", "message_text", "resend")


class Router:
    def __init__(self, watcher: Watcher, outbox: Outbox, folder: str) -> None:
        self._watcher, self._agents = watcher, watcher.host_agents
        self.hosts = hosts = Hosts(watcher, outbox, folder)
        self.views = Views(watcher, hosts)
        self._messenger = messenger = HostMessenger(watcher, outbox, hosts)
        self._outbox = HostOutboxRequests(watcher, outbox, hosts, messenger)
        self._several = SeveralTargets(watcher, hosts, messenger)
        self._board = board = BoardRequests(watcher, hosts)
        # The answers to these have a part from each machine.
        self._joined = {"checkouts": board.checkouts, "follow_checkouts": board.follow_checkouts}

    async def route(self, request: UnparsedRequest, locally: Locally) -> Answer:
        if job := self._job_for(request, locally):
            if await is_an_agent(self._watcher, request.peer):
                cause = "only a person's requests go to another machine"
                raise Failure("not_permitted", f"{cause}; ask the user")
            return await job()
        joined = None if request.arguments.get("id") else self._joined.get(request.op)
        if joined and not await is_an_agent(self._watcher, request.peer):
            return await joined(request, locally)
        try:
            answer = await locally(request)
        except Failure as failure:
            if failure.code != "not_found" or await is_an_agent(self._watcher, request.peer):
                raise
            raise hints.with_hosts(failure, request, self.hosts) from None
        if more := hints.warnings_for(request, self.hosts, self._agents):
            return {**answer, "warnings": [*answer.get("warnings", ()), *more]}
        return answer

    def _job_for(self, request: UnparsedRequest, locally: Locally) -> _Job | None:
        """Return None for a request that concerns no other host."""
        op, arguments = request.op, request.arguments
        if op == "spawn_on_host":
            host = self.hosts.of(f"{arguments.get('host')}:")
            return partial(forwarding.spawn, host, request) if host else None
        if op == "find_targets":
            names = f"{arguments.get('target')},{arguments.get('after')}".split(",")
            is_away = any(map(self.hosts.of, names))
            return partial(self._several.find_targets, request, locally) if is_away else None
        if op in _ON_A_MESSAGE:
            message = self._outbox.message_of(request)
            host = self.hosts.of(message.agent if message else arguments.get("id"))
            if op == "resend" and (host or self.hosts.of(arguments.get("to"))):
                return partial(self._outbox.resend, request, locally)
            return partial(self._outbox.change, host, request, locally) if host else None
        if isinstance(targets := arguments.get("targets"), list):
            check_chain(request, list(map(str, targets)))
            if not any(map(self.hosts.of, targets)):
                return None
            if op in ("compose", "compose_after"):
                return partial(self._several.compose, request, locally)
            if op in ("send_each", "wait_each", "stop_each", "retry_each"):
                return partial(self._several.for_each, request, locally, self._answer_one)
        return self._job_for_one(request)

    def _job_for_one(self, request: UnparsedRequest) -> _Job | None:
        subject = subject_of(request.arguments) or ""
        if request.op == "send":
            check_chain(request, [subject])
        if (host := self.hosts.of(subject)) is None:
            return None
        match request.op:
            case "find":
                return partial(self._find, host, subject)
            case "go" | "open_view":
                return partial(self._go, host, request, subject)
            case "send":
                return partial(self._messenger.send, host, request)
            case "wait":
                return partial(self._messenger.wait, host, request)
            case "outbox" | "agent_outbox":
                return partial(self._outbox.list, host, request, subject)
            case "details" if request.arguments.get("at_once"):
                return partial(self._board.details, host, request, subject)
            case "follow_screen":
                return partial(self._board.follow_screen, host, request)
            case "prepare_action":
                return partial(self._prepare_action, host, request, subject)
        return partial(forward, host, request) if request.op in READS | ACTS else None

    async def _answer_one(self, request: UnparsedRequest) -> Answer:
        job = self._job_for_one(request)
        assert job is not None
        return await job()

    async def _find(self, host: Host, target: str) -> Answer:
        return {"agent": (await find_live(host, self._agents, target)).as_json()}

    async def _go(self, host: Host, request: UnparsedRequest, target: str) -> Answer:
        watcher, agent = self._watcher, await find_live(host, self._agents, target)
        await watcher.observe(rescan=True)
        named = request.arguments.get("client")
        client = watcher.client(named).name if request.op == "go" else None
        pane = await self.views.open(agent, client)
        if client:
            await asyncio.to_thread(go_to, watcher.tmux, client, pane)
        return {"agent": agent.as_json(), "pane": pane}

    async def _prepare_action(self, host: Host, request: UnparsedRequest, target: str) -> Answer:
        """An action of this machine's config runs on the host, in a login of its own."""
        action = action_named(self._watcher, str(request.arguments.get("name")))
        agent = self._agents.find(target) or await find_live(host, self._agents, target)
        if not host.is_reachable:
            raise host.down
        # In hex, it passes through any login shell unchanged.
        encoded = [os.fsencode(each).hex() for each in (action.name, action.command)]
        words = ["action", without_host(agent.id), *encoded]
        argv = command_for(host.settings, words, terminal=bool(request.arguments.get("terminal")))
        return {"action": asdict(action), "agent": agent.as_json(), "argv": argv}
