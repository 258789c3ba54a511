"""Requests for several agents, some of which are on other hosts."""

from __future__ import annotations

import asyncio
import uuid
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import host_of
from tmux_agents.core.message import checked
from tmux_agents.core.protocol import Answer, Locally, UnparsedRequest
from tmux_agents.core.states import State
from tmux_agents.features.hosts.forwarding import find_live
from tmux_agents.features.hosts.hosts import Hosts
from tmux_agents.features.hosts.sending import HostMessenger, Sending
from tmux_agents.features.messages.messenger import message_ids, show_statuses
from tmux_agents.features.teamwork.target_lists import ALL, targets_in
from tmux_agents.features.teamwork.target_results import answer_for_several
from tmux_agents.watcher.watcher import Watcher

# Answers a request about one agent, wherever that is.
AnswerOne = Callable[[UnparsedRequest], Awaitable[Answer]]


class SeveralTargets:
    def __init__(self, watcher: Watcher, hosts: Hosts, messenger: HostMessenger) -> None:
        self._watcher, self._agents = watcher, watcher.host_agents
        self._hosts, self._messenger = hosts, messenger

    async def find_targets(self, request: UnparsedRequest, locally: Locally) -> Answer:
        """Ask the hosts about the entries that are none of their agents' known names or ids."""
        arguments = dict(request.arguments)
        for key in ("target", "after"):
            entries = targets_in(arguments[key]) if arguments.get(key) else []
            for at, entry in enumerate(entries):
                if (host := self._hosts.of(entry)) and not self._agents.find(entry):
                    entries[at] = (await find_live(host, self._agents, entry)).id
                    arguments[key] = ",".join(entries)
        return await locally(replace(request, arguments=arguments))

    async def for_each(
        self, request: UnparsedRequest, locally: Locally, answer_one: AnswerOne
    ) -> Answer:
        """Answer `send_each` and its like, with the results in the order of the targets."""
        op, targets = request.op.removesuffix("_each"), request.arguments["targets"]
        here, away = self._split(targets)
        if op == "send":
            # A mistake in the text is the whole request's failure.
            what = Sending.of(request)
            checked(what.text, command=what.command)
        if op == "retry" and ALL in targets_in(request.arguments["target"]):
            away = [each for each in away if self._state_of(each) is State.ERROR]

        async def on_its_host(target: str) -> list[Answer]:
            before = self._agents.find(target)
            try:
                answer = await answer_one(_for_one(request, op, target))
            except Failure as failure:
                answer = failure.as_json()
            info = self._agents.find(target) or before
            if info is None:
                raise Failure("not_found", f"no agent has the id {target}")
            return [{"agent": info.as_json(), "warnings": [], **answer}]

        async def on_this_machine() -> list[Answer]:
            try:
                return list((await locally(_only(request, here)))["results"])
            except Failure as failure:
                # `retry @all` found no failed agent here, but has found one elsewhere.
                if op == "retry" and failure.code == "not_found" and away:
                    return []
                raise

        jobs = [*map(on_its_host, away), *([on_this_machine()] if here or not away else [])]
        results = [each for group in await asyncio.gather(*jobs) for each in group]
        results.sort(key=lambda each: targets.index(each["agent"]["id"]))
        messages = [each["message"] for each in results if "message" in each]
        return {
            **({"messages": messages} if op in ("send", "retry") else {}),
            **answer_for_several(results),
        }

    async def compose(self, request: UnparsedRequest, locally: Locally) -> Answer:
        """Store the prompt's message for all of its agents or for none, and wait for no host."""
        here, away = self._split(request.arguments["targets"])
        what = Sending.of(request)
        chosen = [
            (host, await find_live(host, self._agents, each))
            for each in away
            if (host := self._hosts.of(each))
        ]
        for _, agent in chosen:
            self._messenger.check(agent, what)
        messages = (await locally(_only(request, here)))["messages"] if here else []
        posted = []
        for host, agent in chosen:
            [message_id] = message_ids(_for_one(request, "send", agent.id).peer.request_id, 1)
            messages.append(self._messenger.post(host, agent, what, message_id).as_json())
            posted.append(self._messenger.follow(host, message_id))
        self._watcher.in_background(self._tell_result(posted, request.arguments.get("client")))
        return {"messages": messages}

    async def _tell_result(self, posted: Sequence[Awaitable[Answer]], client: str | None) -> None:
        messages = [answer["message"] for answer in await asyncio.gather(*posted)]
        await show_statuses(self._watcher.tmux, messages, client)

    def _split(self, targets: Sequence[str]) -> tuple[list[str], list[str]]:
        away = [each for each in targets if self._hosts.of(each)]
        return [each for each in targets if each not in away], away

    def _state_of(self, agent_id: str) -> State | None:
        info = self._agents.find(agent_id)
        return info.state if info else None


def check_chain(request: UnparsedRequest, targets: Sequence[str]) -> None:
    after = request.arguments.get("after")
    if isinstance(after, list) and after and len({host_of(str(e)) for e in (*targets, *after)}) > 1:
        raise Failure("usage", "a message can wait only for agents on its own agent's machine")


def _only(request: UnparsedRequest, targets: list[str]) -> UnparsedRequest:
    return replace(request, arguments={**request.arguments, "targets": targets})


def _for_one(request: UnparsedRequest, op: str, target: str) -> UnparsedRequest:
    """Its id is the same each time, so that a repeated request sends nothing twice."""
    request_id = uuid.uuid5(uuid.NAMESPACE_OID, f"{request.peer.request_id} {target}").hex
    arguments = {key: value for key, value in request.arguments.items() if key != "targets"}
    peer = replace(request.peer, request_id=request_id)
    return UnparsedRequest(op, {**arguments, "target": target}, peer)
