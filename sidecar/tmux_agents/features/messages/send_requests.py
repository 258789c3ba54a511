"""The requests behind `send` and the `prefix + S` popup."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.message import Message, checked
from tmux_agents.core.protocol import Answer, Handlers, Request, TargetRequest
from tmux_agents.features.messages.messenger import Messenger, SendOptions, message_ids
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.features.teamwork.callers import caller_of
from tmux_agents.features.teamwork.target_results import result_for_each
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

_RECALLED = 50
_RECALLED_BYTES = 1 << 20


@dataclass(frozen=True, kw_only=True)
class TextRequest(Request):
    text: str
    now: bool = False
    command: bool = False
    # The ids of the agents that the message waits for, and whether it gets their replies.
    after: tuple[str, ...] = ()
    with_reply: bool = False


@dataclass(frozen=True, kw_only=True)
class FollowedRequest(TextRequest):
    wait: bool = False
    deadline: float | None = None


@dataclass(frozen=True, kw_only=True)
class SendRequest(FollowedRequest, TargetRequest):
    pass


@dataclass(frozen=True, kw_only=True)
class SendEachRequest(FollowedRequest):
    # These are ids, from `find_targets`.
    targets: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class ComposeRequest(TextRequest):
    targets: tuple[str, ...]
    client: str


class SendRequests:
    def __init__(self, watcher: Watcher, messenger: Messenger, rows: MessageRows) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        self._messenger, self._rows = messenger, rows
        self.handlers: Handlers = {
            "send": self._send,
            "send_each": self._send_each,
            "compose": self._compose,
            # An earlier sidecar would ignore `after` and send at once, but it refuses this name.
            "compose_after": self._compose,
            "recall": self._recall,
        }

    async def _send(self, request: SendRequest) -> Answer:
        [message_id] = message_ids(request.peer.request_id, 1)
        # A repeated request finds its message in the store, and only goes on waiting for it.
        message = self._rows.get(message_id)
        agent = None if message else await self._watcher.find(request.target)
        caller = await caller_of(self._watcher, request.peer)
        if agent:
            message = self._post(request, caller, agent, message_id)
        assert message is not None
        return await self._follow(request, caller, message)

    async def _send_each(self, request: SendEachRequest) -> Answer:
        # A mistake in the text is the whole request's failure.
        checked(request.text, command=request.command)
        targets = request.targets
        ids = dict(zip(targets, message_ids(request.peer.request_id, len(targets)), strict=True))
        caller = await caller_of(self._watcher, request.peer)

        async def send(target: str) -> Answer:
            message = self._rows.get(ids[target])
            message = message or self._post(request, caller, self._roster.live(target), ids[target])
            return await self._follow(request, caller, message)

        answer = await result_for_each(self._roster, targets, send)
        for result in answer["results"]:
            # A wait that has failed leaves its message in the outbox, and the sender must know.
            if "error" in result and (stored := self._rows.get(ids[result["agent"]["id"]])):
                result["message"] = stored.as_json()
        messages = [result["message"] for result in answer["results"] if "message" in result]
        return {"messages": messages, **answer}

    def _post(
        self, request: FollowedRequest, caller: Caller | None, agent: LiveAgent, message_id: str
    ) -> Message:
        return self._messenger.send(caller, agent, request.text, message_id, self._options(request))

    def _options(self, request: TextRequest) -> SendOptions:
        after = [self._roster.live(each) for each in request.after]
        return SendOptions(request.now, request.command, after=after, with_reply=request.with_reply)

    async def _follow(
        self, request: FollowedRequest, caller: Caller | None, message: Message
    ) -> Answer:
        sent = await self._messenger.follow(
            caller, message, wait=request.wait, deadline=request.deadline
        )
        return sent.as_json()

    async def _compose(self, request: ComposeRequest) -> Answer:
        await self._watcher.observe(rescan=True)
        agents = [self._roster.resolve(target) for target in request.targets]
        posted = self._messenger.send_from_popup(
            request.client, agents, request.text, request.peer.request_id, self._options(request)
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
