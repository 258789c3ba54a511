"""Answers to the commands that are about messages: send, outbox, wait and read."""

from __future__ import annotations

import asyncio
import contextlib
import time
from dataclasses import replace

from tmux_agents.core.clock_changes import is_ahead
from tmux_agents.core.errors import Failure
from tmux_agents.core.message import TROUBLED, USER, Message, Progress, checked
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.states import State
from tmux_agents.features.messages import waiting
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.messages.status_text import fate_of
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.features.teamwork.policy_checks import PolicyChecks
from tmux_agents.host.display_message import display_message
from tmux_agents.server.request_socket import Answer, Handler, Request
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

_ID_LENGTH = 12
_RECALLED = 50
_RECALLED_BYTES = 1 << 20


class MessageRequests:
    def __init__(self, watcher: Watcher, outbox: Outbox, policy: PolicyChecks) -> None:
        self._policy = policy
        self._watcher, self._roster, self._outbox = watcher, watcher.roster, outbox
        self.handlers: dict[str, Handler] = {
            "send": self._send,
            "compose": self._compose,
            "recall": self._recall,
            "outbox": self._list,
            "cancel": self._cancel,
            "resend": self._resend,
            "wait": self._wait,
            "read": self._read,
        }

    async def _send(self, request: Request) -> Answer:
        # A retry finds its message in the store, and only goes on waiting for it.
        message = self._outbox.rows.get(request.id[:_ID_LENGTH])
        agent = None if message else await self._watcher.find(request["target"])
        caller = await caller_of(self._watcher, request)
        if agent:
            self._policy.check_message(caller, agent, command=bool(request["command"]))
            message = self.post(request, caller, agent, request["text"])
        assert message is not None
        return await self.follow(request, caller, message)

    def post(
        self, request: Request, caller: Caller | None, agent: LiveAgent, text: str, suffix: str = ""
    ) -> Message:
        text = checked(text, command=bool(request["command"]))
        message = Message(
            id=request.id[:_ID_LENGTH] + suffix,
            agent=agent.id,
            to=agent.name,
            sender=caller.name if caller else USER,
            sender_id=caller.id if caller else None,
            created=time.time(),
            now=bool(request["now"]),
            command=bool(request["command"]),
        )
        return self._outbox.rows.get(message.id) or self._outbox.post(agent, message, text)

    async def follow(self, request: Request, caller: Caller | None, message: Message) -> Answer:
        """The message once it is in or must wait; with `wait`, once it is answered."""
        agent, answer, deadline = self._roster.get(message.agent), {}, request["deadline"]
        if agent:
            await waiting.for_delivery(agent, self._outbox, message.id, deadline)
        if request["wait"]:
            outcome = waiting.WaitOutcome("exited")
            if agent:
                reply = waiting.for_reply(agent, self._outbox, message.id, deadline)
                outcome = await self._policy.wait(caller, agent, reply)
            answer = {**self._waited(message.agent, outcome), "reply": outcome.reply}
        return {"message": self._message(message.id).as_json(), **answer}

    async def _compose(self, request: Request) -> Answer:
        """From the popup, which closes at once: tmux says later what became of the message."""
        await self._watcher.observe(rescan=True)
        agents = [self._roster.resolve(target) for target in request["targets"]]
        for agent in agents:
            self._outbox.check_room(agent)
            self._policy.check_message(None, agent, command=False)
        for agent in agents:
            self._watcher.excuse_keys(agent, request["client"])
        posted = [
            self.post(request, None, agent, request["text"], f"-{number}" * (len(agents) > 1))
            for number, agent in enumerate(agents, 1)
        ]
        self._watcher.in_background(self._tell_fate(agents, posted, request["client"]))
        return {"messages": [message.as_json() for message in posted]}

    async def _tell_fate(self, agents: list[LiveAgent], posted: list[Message], client: str) -> None:
        for agent, message in zip(agents, posted, strict=True):
            await waiting.for_delivery(agent, self._outbox, message.id)
        messages = [self._message(message.id) for message in posted]
        said = "; ".join(fate_of(message.as_json()) for message in messages)
        all_in = all(message.status is Progress.DELIVERED for message in messages)
        with contextlib.suppress(Failure):
            await asyncio.to_thread(
                display_message, self._watcher.tmux, said, client, 1 if all_in else 3
            )

    async def _recall(self, _request: Request) -> Answer:
        """What people have sent, the latest first."""
        sent = [message for message in self._outbox.rows.having() if message.sender_id is None]
        texts: dict[str, None] = {}
        for message in reversed(sent[-_RECALLED:]):
            if sum(map(len, texts)) < _RECALLED_BYTES:
                texts[self._outbox.rows.text(message.id)] = None
        return {"texts": list(texts), "last_target": sent[-1].agent if sent else None}

    async def _list(self, request: Request) -> Answer:
        await self._watcher.observe(rescan=True)
        messages, target = self._outbox.rows.having(), request["target"]
        if target is not None:
            wanted = {target.casefold()}
            try:
                wanted.add(self._roster.resolve(target).id)
            except Failure:
                if not any(
                    wanted & {info.id, info.name.casefold()} for info in self._roster.exited()
                ):
                    raise
            messages = [m for m in messages if wanted & {m.agent, m.to.casefold()}]
        return {"messages": [message.as_json() for message in messages]}

    async def _cancel(self, request: Request) -> Answer:
        message = self._own_message(request, await caller_of(self._watcher, request))
        self._outbox.cancel(message)
        await self._watcher.observe()
        return _one(self._message(message.id))

    async def _resend(self, request: Request) -> Answer:
        caller = await caller_of(self._watcher, request)
        old = self._own_message(request, caller)
        if old.created < request["asked_at"] or is_ahead(old.created, time.time()):
            target = request["to"] or (old.agent if self._roster.get(old.agent) else old.to)
            agent = await self._watcher.find(target)
            old = self._message(old.id)
            if old.status not in (*TROUBLED, Progress.CANCELLED):
                raise Failure("not_permitted", f"message {old.id} is {old.status}, and not lost")
            self._policy.check_message(caller, agent, command=old.command)
            fresh = Message(old.id, agent.id, agent.name, old.sender, time.time())
            fresh = replace(fresh, sender_id=old.sender_id, now=old.now, command=old.command)
            old = self._outbox.post(agent, fresh, self._outbox.rows.text(old.id))
        await self.follow(request, caller, old)
        return _one(self._message(old.id))

    async def _wait(self, request: Request) -> Answer:
        states = [_state(word) for word in (request["until"] or "").split(",") if word.strip()]
        agent = self._roster.get(request["target"])
        if agent is None:
            outcome = waiting.WaitOutcome("done" if State.EXITED in states else "exited")
        else:
            marker, deadline = request["marker"], request["deadline"]
            caller = await caller_of(self._watcher, request)
            job = waiting.for_agent(agent, self._outbox, states, marker, deadline)
            outcome = await self._policy.wait(caller, agent, job)
        answer = self._waited(request["target"], outcome)
        if request["with_reply"] and agent and outcome.word == "done":
            answer["reply"] = agent.last_reply(of_last_turn=True)
        return answer

    async def _read(self, request: Request) -> Answer:
        agent = await self._watcher.find(request["target"])
        if agent.profile is None:
            raise Failure("not_permitted", f"{agent.name} only reports a state, and is never read")
        if request["screen"]:
            return {"reply": Screen(agent.capture.view.screen).text}
        return {"reply": agent.last_reply()}

    def _waited(self, agent_id: str, outcome: waiting.WaitOutcome) -> Answer:
        return {
            "agent": self._roster.info_of(agent_id).as_json(),
            "outcome": outcome.word,
            "warnings": [outcome.note] if outcome.note else [],
        }

    def _own_message(self, request: Request, caller: Caller | None) -> Message:
        message = self._message(request["id"])
        if caller and message.sender_id != caller.id:
            raise Failure("not_permitted", "an agent may cancel or resend only its own messages")
        return message

    def _message(self, message_id: str) -> Message:
        message = self._outbox.rows.get(message_id.strip().lower())
        if message is None:
            raise Failure("not_found", f"no message has the id {message_id!r}; see `outbox`")
        return message


def _one(message: Message) -> Answer:
    return {"message": message.as_json(), "messages": [message.as_json()]}


def _state(word: str) -> State:
    try:
        return State(word.strip().lower())
    except ValueError:
        raise Failure("usage", f"{word!r} is no state; use {', '.join(State)}") from None
