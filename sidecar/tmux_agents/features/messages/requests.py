"""The requests behind `send`, `outbox`, `wait`, `read` and the `prefix + S` popup."""

from __future__ import annotations

import time
from dataclasses import dataclass

from tmux_agents.core.clock_changes import is_ahead
from tmux_agents.core.errors import Failure
from tmux_agents.core.message import Message
from tmux_agents.core.protocol import Answer, Handlers, Request, TargetRequest
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.states import State
from tmux_agents.features.messages.messenger import Messenger, WaitResult, message_ids
from tmux_agents.features.messages.waiting import WaitOutcome
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.store.message_rows import OVER, MessageRows
from tmux_agents.watcher.watcher import Watcher

_RECALLED = 50
_RECALLED_BYTES = 1 << 20


@dataclass(frozen=True, kw_only=True)
class SendRequest(TargetRequest):
    text: str
    now: bool = False
    command: bool = False
    wait: bool = False
    deadline: float | None = None


@dataclass(frozen=True, kw_only=True)
class ComposeRequest(Request):
    targets: tuple[str, ...]
    text: str
    client: str
    now: bool = False
    command: bool = False


@dataclass(frozen=True, kw_only=True)
class OutboxRequest(Request):
    target: str | None = None
    # If set, only this many of the delivered and cancelled messages are needed.
    latest: int | None = None


@dataclass(frozen=True, kw_only=True)
class AgentOutboxRequest(Request):
    id: str
    # How many of the delivered and cancelled messages are needed.
    latest: int


@dataclass(frozen=True, kw_only=True)
class MessageRequest(Request):
    id: str


@dataclass(frozen=True, kw_only=True)
class EditRequest(MessageRequest):
    text: str


@dataclass(frozen=True, kw_only=True)
class ResendRequest(Request):
    id: str
    # A message that is newer than this has been resent by an earlier try of the same request.
    asked_at: float
    to: str | None = None


@dataclass(frozen=True, kw_only=True)
class WaitRequest(Request):
    # This is an id, so that a retry cannot wait for another agent of the same name.
    target: str
    until: str = ""
    marker: str | None = None
    deadline: float | None = None
    with_reply: bool = False


@dataclass(frozen=True, kw_only=True)
class ReadRequest(TargetRequest):
    screen: bool = False


class MessageRequests:
    def __init__(self, watcher: Watcher, messenger: Messenger, rows: MessageRows) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self._messenger, self._rows = messenger, rows
        self.handlers: Handlers = {
            "send": self._send,
            "compose": self._compose,
            "recall": self._recall,
            "outbox": self._list,
            "agent_outbox": self._list_for_agent,
            "message_text": self._text,
            "edit": self._edit,
            "cancel": self._cancel,
            "resend": self._resend,
            "release": self._release,
            "wait": self._wait,
            "read": self._read,
        }

    async def _send(self, request: SendRequest) -> Answer:
        [message_id] = message_ids(request.peer.request_id, 1)
        # A retry finds its message in the store, and only goes on waiting for it.
        message = self._rows.get(message_id)
        agent = None if message else await self._watcher.find(request.target)
        caller = await caller_of(self._watcher, request.peer)
        if agent:
            message = self._messenger.send(
                caller, agent, request.text, message_id, now=request.now, command=request.command
            )
        assert message is not None
        sent = await self._messenger.follow(
            caller, message, wait=request.wait, deadline=request.deadline
        )
        return sent.as_json()

    async def _compose(self, request: ComposeRequest) -> Answer:
        await self._watcher.observe(rescan=True)
        agents = [self._roster.resolve(target) for target in request.targets]
        posted = self._messenger.send_from_popup(
            request.client,
            agents,
            request.text,
            request.peer.request_id,
            now=request.now,
            command=request.command,
        )
        return {"messages": [message.as_json() for message in posted]}

    async def _recall(self, request: Request) -> Answer:
        """Give the texts that people have sent, the latest first."""
        sent = self._rows.latest_from_people(_RECALLED)
        texts: dict[str, None] = {}
        for message in reversed(sent):
            if sum(map(len, texts)) < _RECALLED_BYTES:
                texts[self._rows.text(message.id)] = None
        return {"texts": list(texts), "last_target": sent[-1].agent if sent else None}

    async def _list(self, request: OutboxRequest) -> Answer:
        await self._watcher.observe(rescan=True)
        if request.latest is not None and request.target is None:
            messages = self._rows.open_and_latest(request.latest)
            left_out = max(0, self._rows.count(OVER) - request.latest)
            return {"messages": [message.as_json() for message in messages], "left_out": left_out}
        messages = self._rows.having()
        if request.target is not None:
            wanted = {request.target.casefold()}
            try:
                wanted.add(self._roster.resolve(request.target).id)
            except Failure:
                if not await self._roster.exited.has(request.target):
                    raise
            messages = [m for m in messages if wanted & {m.agent, m.to.casefold()}]
        return {"messages": [message.as_json() for message in messages]}

    async def _list_for_agent(self, request: AgentOutboxRequest) -> Answer:
        """Unlike `outbox TARGET`, this asks tmux nothing, and parses no other agent's messages."""
        messages = self._rows.to_agent(request.id, request.latest)
        return {"messages": [message.as_json() for message in messages]}

    async def _text(self, request: MessageRequest) -> Answer:
        caller = await caller_of(self._watcher, request.peer)
        return {"text": self._rows.text(self._messenger.own_message(caller, request.id).id)}

    async def _edit(self, request: EditRequest) -> Answer:
        caller = await caller_of(self._watcher, request.peer)
        [spare_id] = message_ids(request.peer.request_id, 1)
        return _one(self._messenger.edit(caller, request.id, request.text, spare_id))

    async def _cancel(self, request: MessageRequest) -> Answer:
        caller = await caller_of(self._watcher, request.peer)
        return _one(await self._messenger.cancel(caller, request.id))

    async def _resend(self, request: ResendRequest) -> Answer:
        caller = await caller_of(self._watcher, request.peer)
        message = self._messenger.own_message(caller, request.id)
        if message.created < request.asked_at or is_ahead(message.created, time.time()):
            message = await self._messenger.resend(caller, message.id, request.to)
        return _one((await self._messenger.follow(caller, message)).message)

    async def _release(self, request: TargetRequest) -> Answer:
        agent = await self._watcher.find(request.target)
        caller = await caller_of(self._watcher, request.peer)
        released = await self._messenger.release(caller, agent)
        warnings = [] if released else [f"no failed turn holds a message for {agent.name}"]
        return {"messages": [message.as_json() for message in released], "warnings": warnings}

    async def _wait(self, request: WaitRequest) -> Answer:
        states = [_state(word) for word in request.until.split(",") if word.strip()]
        agent = self._roster.get(request.target)
        if agent is None:
            outcome = WaitOutcome("done" if State.EXITED in states else "exited")
            return WaitResult(self._roster.info_of(request.target), outcome).as_json()
        caller = await caller_of(self._watcher, request.peer)
        waited = await self._messenger.wait(caller, agent, states, request.marker, request.deadline)
        answer = waited.as_json()
        if request.with_reply and waited.outcome.word == "done":
            answer["reply"] = agent.last_reply(of_last_turn=True)
        return answer

    async def _read(self, request: ReadRequest) -> Answer:
        agent = await self._watcher.find(request.target)
        if agent.profile is None:
            raise Failure("not_permitted", f"{agent.name} only reports a state, and is never read")
        if request.screen:
            return {"reply": Screen(agent.capture.view.screen).text}
        return {"reply": agent.last_reply()}


def _one(message: Message) -> Answer:
    return {"message": message.as_json(), "messages": [message.as_json()]}


def _state(word: str) -> State:
    try:
        return State(word.strip().lower())
    except ValueError:
        raise Failure("usage", f"{word!r} is no state; use {', '.join(State)}") from None
