"""`outbox` and its actions, for messages to other hosts.

Once a message has been passed on, only its host can cancel, edit or resend it.
"""

from __future__ import annotations

import math
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import host_of
from tmux_agents.core.message import Message
from tmux_agents.core.protocol import Answer, Locally, UnparsedRequest
from tmux_agents.features.hosts.forwarding import find_live, forward
from tmux_agents.features.hosts.host import Host
from tmux_agents.features.hosts.hosts import Hosts
from tmux_agents.features.hosts.sending import HostMessenger, Sending
from tmux_agents.features.messages.messenger import check_lost
from tmux_agents.features.messages.outbox import Outbox, passed_on
from tmux_agents.watcher.watcher import Watcher

_OLD_MESSAGES = 1000


class HostOutboxRequests:
    def __init__(
        self, watcher: Watcher, outbox: Outbox, hosts: Hosts, messenger: HostMessenger
    ) -> None:
        self._watcher, self._hosts, self._messenger = watcher, hosts, messenger
        self._agents, self._rows = watcher.host_agents, outbox.rows

    def message_of(self, request: UnparsedRequest) -> Message | None:
        """Find the message in our own store. Its id may have been written with its host."""
        named = str(request.arguments.get("id")).strip().lower()
        message = self._rows.get(named.rpartition(":")[2])
        return message if message and host_of(named) in (None, message.host) else None

    async def list(self, host: Host, request: UnparsedRequest, subject: str) -> Answer:
        """List what the host has for an agent, from anyone, and what waits here."""
        agent = self._agents.find(subject)
        ours = self._rows.to_agent(agent.id, _OLD_MESSAGES) if agent else []
        try:
            answer = await forward(host, request)
        except Failure as failure:
            if failure.code != "host_down" or agent is None:
                raise
            note = f"{host.name} cannot be reached, so these are as it last described them"
            return {"messages": [each.as_json() for each in ours], "warnings": [note]}
        there = {each["id"] for each in answer["messages"]}
        here = [each.as_json() for each in ours if not each.is_taken and each.id not in there]
        return {**answer, "messages": [*answer["messages"], *here]}

    async def change(self, host: Host, request: UnparsedRequest, locally: Locally) -> Answer:
        """Answer `cancel`, `edit` or `message_text`."""
        message = await self._settled(host, request)
        if message is None:
            return await forward(host, request)
        request = replace(request, arguments={**request.arguments, "id": message.id})
        # Its text may have been edited there, so ours will do only while the host is down.
        if message.is_taken and host.is_reachable:
            return await forward(host, request)
        answer = await locally(request)
        host.mirror.recount(message.agent)
        return answer

    async def resend(self, request: UnparsedRequest, locally: Locally) -> Answer:
        old, to = self.message_of(request), request.arguments.get("to")
        source = self._hosts.of(old.agent if old else request.arguments.get("id"))
        old = await self._settled(source, request) if source else old
        goal = self._hosts.of(to) if to else source
        if source and source is goal and (old is None or old.is_taken):
            return await forward(source, request)
        if old is None:
            raise Failure("not_found", "only a message that was sent from here can change machines")
        if goal and source is goal:
            answer = await self._put_back(goal, old, request)
        else:
            answer = await self._move(old, source, goal, request, locally)
        return {**answer, "messages": [answer["message"]]}

    async def _put_back(self, host: Host, old: Message, request: UnparsedRequest) -> Answer:
        """Resend a message that its host never had."""
        # A newer one has been put back by an earlier try of this request.
        if old.created < request.arguments.get("asked_at", math.inf):
            check_lost(old)
            live = self._agents.live
            target = request.arguments.get("to") or (old.agent if old.agent in live else old.to)
            after = tuple(each.id for each in old.after if each.id in live)
            text, with_reply = self._rows.text(old.id), old.with_reply and bool(after)
            what = Sending(text, old.now, old.command, after, with_reply)
            self._messenger.store(host, await find_live(host, self._agents, target), what, old.id)
        return await self._messenger.follow(host, old.id)

    async def _move(
        self,
        old: Message,
        source: Host | None,
        goal: Host | None,
        request: UnparsedRequest,
        locally: Locally,
    ) -> Answer:
        """Cancel it on one machine, and send it on another under a new id."""
        check_lost(old)
        target = request.arguments["to"]
        # Its old place keeps it if there is no such agent.
        await (find_live(goal, self._agents, target) if goal else self._watcher.find(target))

        async def at_its_old_place(op: str) -> Answer:
            asked = UnparsedRequest(op, {"id": old.id}, request.peer)
            return await (self.change(source, asked, locally) if source else locally(asked))

        text = (await at_its_old_place("message_text"))["text"]
        await at_its_old_place("cancel")
        arguments = {"target": target, "text": text, "now": old.now, "command": old.command}
        send = UnparsedRequest("send", arguments, request.peer)
        answer = await (self._messenger.send(goal, send) if goal else locally(send))
        unchained = ["it no longer waits for other agents, as a chain stays on one machine"]
        return {**answer, "warnings": unchained if old.after else []}

    async def _settled(self, host: Host, request: UnparsedRequest) -> Message | None:
        """Return our copy of the message, once it is certain whether the host has it."""
        if request.op == "message_text":
            return self.message_of(request)
        await host.first_attempt()
        while (message := self.message_of(request)) and message.passed_at:
            if not host.is_reachable:
                raise passed_on(message)
            if message.is_taken:
                break
            await host.next_change(1)
        return message
