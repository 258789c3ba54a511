"""Sending messages and waiting for answers. Other features send through this class."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.message import (
    EDITABLE,
    TROUBLED,
    USER,
    WAITING,
    Message,
    MessageStatus,
    check_with_reply,
    checked,
)
from tmux_agents.core.protocol import Answer
from tmux_agents.core.states import State
from tmux_agents.features.messages import waiting
from tmux_agents.features.messages.chains import Chains
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.messages.status_text import describe_status, time_of_day
from tmux_agents.features.messages.usage_limits import UsageLimits
from tmux_agents.features.messages.waiting import WaitOutcome
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.features.teamwork.deadlocks import AgentWaits
from tmux_agents.features.teamwork.policy_checks import PolicyChecks
from tmux_agents.host.display_message import display_message
from tmux_agents.host.tmux import Tmux
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

_ID_LENGTH = 12


def message_ids(key: str, count: int) -> list[str]:
    """Make ids that are the same each time for one key, so that a repeated request adds nothing."""
    start = key[:_ID_LENGTH]
    return [start] if count == 1 else [f"{start}-{number}" for number in range(1, count + 1)]


@dataclass(frozen=True)
class SendOptions:
    """`Message` explains these."""

    now: bool = False
    command: bool = False
    ahead: bool = False
    after: Sequence[LiveAgent] = ()
    with_reply: bool = False


_PLAINLY = SendOptions()


@dataclass(frozen=True)
class WaitResult:
    """How a wait ended, and the agent as it was then."""

    agent: AgentInfo
    outcome: WaitOutcome

    def as_json(self) -> Answer:
        warnings = [self.outcome.note] if self.outcome.note else []
        return {"agent": self.agent.as_json(), "outcome": self.outcome.word, "warnings": warnings}


@dataclass(frozen=True)
class SendResult:
    message: Message
    # This is None unless the sender waited for the reply.
    waited: WaitResult | None = None
    notes: tuple[str, ...] = ()

    def as_json(self) -> Answer:
        answer: Answer = {"message": self.message.as_json()}
        if self.waited:
            answer |= {**self.waited.as_json(), "reply": self.waited.outcome.reply}
        if self.notes:
            answer["warnings"] = [*answer.get("warnings", ()), *self.notes]
        return answer


class Messenger:
    """In each method, `caller` is the agent that asks, or None for a person."""

    def __init__(
        self,
        watcher: Watcher,
        outbox: Outbox,
        policy: PolicyChecks,
        limits: UsageLimits,
        chains: Chains,
    ) -> None:
        self._limits, self._chains = limits, chains
        self._watcher, self._roster = watcher, watcher.roster
        self._outbox, self._policy = outbox, policy
        self._waits = AgentWaits(watcher)

    def send(
        self, caller: Caller | None, agent: LiveAgent, text: str, message_id: str, how: SendOptions
    ) -> Message:
        """Check that the caller may write to this agent, and put the text in the outbox."""
        self._policy.check_message(caller, agent, command=how.command)
        return self.post(caller, agent, text, message_id, how)

    def post(
        self,
        caller: Caller | None,
        agent: LiveAgent,
        text: str,
        message_id: str,
        how: SendOptions = _PLAINLY,
    ) -> Message:
        """Put the text in the outbox, once for each id. The policy for agents is not checked."""
        text = checked(text, command=how.command)
        if how.with_reply:
            check_with_reply(has_after=bool(how.after), command=how.command)
        message = Message(
            id=message_id,
            agent=agent.id,
            to=agent.name,
            sender=caller.name if caller else USER,
            sender_id=caller.id if caller else None,
            created=time.time(),
            now=how.now,
            command=how.command,
            ahead=how.ahead,
            with_reply=how.with_reply,
        )
        stored = self._outbox.rows.get(message_id)
        return stored or self._chains.post(agent, message, text, how.after)

    async def follow(
        self,
        caller: Caller | None,
        message: Message,
        *,
        wait: bool = False,
        deadline: float | None = None,
    ) -> SendResult:
        """Return once the message is delivered or held, or with `wait` once it is answered."""
        agent, waited = self._roster.get(message.agent), None
        if agent:
            await waiting.for_delivery(agent, self._outbox, message.id, deadline)
        awaited = partial(self._chains.awaited_by, message.id)
        if wait and caller and caller.id in awaited():
            cause = "the message waits for your own turn to end, so no reply can come before that"
            raise Failure("deadlock", f"{cause}. It stays queued; do not resend it")
        if wait:
            outcome = WaitOutcome("exited")
            if agent:
                reply = waiting.for_reply(agent, self._outbox, message.id, deadline)
                outcome = await self._waits.wait(caller, agent, reply, awaited)
            waited = WaitResult(self._roster.info_of(message.agent), outcome)
        if caller is None:
            self._outbox.mark_told(message.id)
        message = self.message(message.id)
        return SendResult(
            message, waited, tuple(self._notes_on_limit(agent, message) if agent else ())
        )

    def _notes_on_limit(self, agent: LiveAgent, message: Message) -> Iterator[str]:
        """Say what the status of a message that waits for a usage limit leaves out."""
        if message.status not in WAITING or not (limit := self._limits.hold(agent, time.time())):
            return
        if limit.until and message.reason is None:
            yield f"{agent.name} waits for a usage limit, until {time_of_day(limit.until)}"
        info = self._roster.info_of(agent.id)
        if info.state is State.ERROR and not info.will_continue:
            hint = f"`tmux-agents retry {agent.name}` plans that"
            yield f"nothing will continue {agent.name}'s failed turn first; {hint}"

    async def wait(
        self,
        caller: Caller | None,
        agent: LiveAgent,
        states: Collection[State] = (),
        marker: str | None = None,
        deadline: float | None = None,
    ) -> WaitResult:
        caller_id = caller.id if caller else None
        job = waiting.for_agent(
            agent, self._outbox, self._limits, states, marker, deadline, caller_id
        )
        outcome = await self._waits.wait(caller, agent, job)
        return WaitResult(self._roster.info_of(agent.id), outcome)

    def send_from_popup(
        self, client: str, agents: Sequence[LiveAgent], text: str, key: str, how: SendOptions
    ) -> list[Message]:
        """The popup closes at once, so tmux tells the client later what became of the text."""
        for agent in agents:
            self._outbox.check_room(agent)
            self._chains.check(agent, how.after)
            self._policy.check_message(None, agent, command=how.command)
        for agent in agents:
            self._watcher.excuse_keys(agent, client)
        posted = [
            self.post(None, agent, text, message_id, how)
            for agent, message_id in zip(agents, message_ids(key, len(agents)), strict=True)
        ]
        self._watcher.in_background(self._tell_result(agents, posted, client))
        return posted

    async def cancel(self, caller: Caller | None, message_id: str) -> Message:
        self._outbox.cancel(self.own_message(caller, message_id))
        await self._watcher.observe()
        return self.message(message_id)

    def edit(self, caller: Caller | None, message_id: str, text: str, spare_id: str) -> Message:
        """Replace a message's text. If it has gone, keep the text under `spare_id`, and fail."""
        message, rows = self.own_message(caller, message_id), self._outbox.rows
        text = checked(text, command=message.command)
        if message.status in EDITABLE:
            self._outbox.edit(self._roster.get(message.agent), message, text)
        elif not (rows.has_text(message.id) and rows.text(message.id) == text):
            if rows.get(spare_id) is None:
                spare = _afresh(message, spare_id, message.agent, message.to)
                self._outbox.keep_unsent(replace(spare, status=MessageStatus.CANCELLED), text)
            raise Failure(
                "not_permitted",
                f"message {message.id} has already been typed. The new text is kept as a "
                f"cancelled message, which `tmux-agents outbox resend {spare_id}` sends",
            )
        return self.message(message.id)

    async def release(self, caller: Caller | None, agent: LiveAgent) -> list[Message]:
        """Let the messages go that a failed turn or a stalled chain holds.

        An agent releases only its own.
        """
        held = [m for m in self._outbox.waiting(agent.id) if m.is_behind_failure or m.is_stalled]
        own = [message for message in held if caller is None or message.sender_id == caller.id]
        if held and not own:
            raise Failure("not_permitted", "an agent may release only its own messages")
        for message in own:
            if message.is_stalled:
                self._chains.release(message)
            else:
                self._outbox.release(message)
        if own:
            await waiting.for_delivery(agent, self._outbox, own[0].id)
        return [self.message(message.id) for message in own]

    async def resend(self, caller: Caller | None, message_id: str, to: str | None) -> Message:
        """Put a lost or cancelled message back in the outbox, for its own agent or another."""
        old = self.own_message(caller, message_id)
        agent = await self._watcher.find(
            to or (old.agent if self._roster.get(old.agent) else old.to)
        )
        old = self.message(old.id)
        check_lost(old)
        self._policy.check_message(caller, agent, command=old.command)
        fresh = replace(_afresh(old, old.id, agent.id, agent.name), with_reply=old.with_reply)
        after = list(filter(None, (self._roster.get(each.id) for each in old.after)))
        return self._chains.post(agent, fresh, self._outbox.rows.text(old.id), after)

    def own_message(self, caller: Caller | None, message_id: str) -> Message:
        message = self.message(message_id)
        if caller and message.sender_id != caller.id:
            raise Failure(
                "not_permitted", "an agent may cancel, edit or resend only its own messages"
            )
        return message

    def message(self, message_id: str) -> Message:
        message = self._outbox.rows.get(message_id.strip().lower())
        if message is None:
            raise Failure("not_found", f"no message has the id {message_id!r}; see `outbox`")
        return message

    async def _tell_result(
        self, agents: Sequence[LiveAgent], posted: Sequence[Message], client: str
    ) -> None:
        for agent, message in zip(agents, posted, strict=True):
            await waiting.for_delivery(agent, self._outbox, message.id)
        messages = [self.message(message.id).as_json() for message in posted]
        await show_statuses(self._watcher.tmux, messages, client)


async def show_statuses(tmux: Tmux, messages: Sequence[Answer], client: str | None) -> None:
    """Tell whoever sent these from the prompt what has become of them."""
    said = "; ".join(map(describe_status, messages))
    seconds = 1 if all(each["status"] == "delivered" for each in messages) else 3
    with contextlib.suppress(Failure):
        await asyncio.to_thread(display_message, tmux, said, client, seconds)


def check_lost(old: Message) -> None:
    """Fail unless this message may be resent."""
    if old.status not in (*TROUBLED, MessageStatus.CANCELLED):
        raise Failure("not_permitted", f"message {old.id} is {old.status}, and not lost")
    if old.retry:
        raise Failure("not_permitted", f"that is a retry; `tmux-agents retry {old.to}` plans one")


def _afresh(old: Message, message_id: str, agent_id: str, to: str) -> Message:
    """Make a new message from the same sender, to be sent in the same way."""
    fresh = Message(message_id, agent_id, to, old.sender, time.time())
    return replace(fresh, sender_id=old.sender_id, now=old.now, command=old.command)
