"""The requests behind `outbox`, which list the messages and change them."""

from __future__ import annotations

import time
from dataclasses import dataclass

from tmux_agents.core.clock_changes import is_ahead
from tmux_agents.core.errors import Failure
from tmux_agents.core.message import Message
from tmux_agents.core.protocol import Answer, Handlers, Request, TargetRequest
from tmux_agents.features.messages.messenger import Messenger, message_ids
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.store.message_rows import OVER, MessageRows
from tmux_agents.watcher.watcher import Watcher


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


class MessageRequests:
    def __init__(self, watcher: Watcher, messenger: Messenger, rows: MessageRows) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self._messenger, self._rows = messenger, rows
        self.handlers: Handlers = {
            "outbox": self._list,
            "agent_outbox": self._list_for_agent,
            "message_text": self._text,
            "edit": self._edit,
            "cancel": self._cancel,
            "resend": self._resend,
            "release": self._release,
        }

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


def _one(message: Message) -> Answer:
    return {"message": message.as_json(), "messages": [message.as_json()]}
