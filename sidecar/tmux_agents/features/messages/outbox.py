"""The outbox: every message is stored first, then waits its turn for its agent."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import sqlite3
import time
from collections.abc import AsyncIterator, Callable, Iterable
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.limits import WAITING_MESSAGES
from tmux_agents.core.message import TROUBLED, WAITING, Message, MessageStatus
from tmux_agents.core.rest import is_at_rest
from tmux_agents.core.states import State
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.core.text import headline
from tmux_agents.features.messages import agent_queue, failed_turns
from tmux_agents.features.messages.composer_text import goes_by_file
from tmux_agents.features.messages.delivery import Delivery
from tmux_agents.features.messages.gate import Hold, awaits_command, hold
from tmux_agents.features.messages.interruption import Interruption
from tmux_agents.features.messages.line import held_up, next_up
from tmux_agents.features.messages.message_files import MessageFiles
from tmux_agents.features.messages.situation import situation_of
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.watcher.guarded_input import check_vouched_for
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

log = logging.getLogger(__name__)

# A sender is not told of a hold that is only the evidence settling, unless it lasts this long.
_BRIEF = 1.5
# How long a receipt is still looked for after a message has become unconfirmed.
_LATE = 600.0
_UNHEARD = 5.0
# The pause after the guard has refused a paste doubles each time, between these bounds.
_FIRST_RETRY, _LAST_RETRY = 0.025, 1.0


class Outbox:
    def __init__(
        self,
        watcher: Watcher,
        rows: MessageRows,
        files: MessageFiles,
        awaits_tools: Callable[[LiveAgent, float], bool],
    ) -> None:
        self._watcher, self.rows, self._files = watcher, rows, files
        self._awaits_tools = awaits_tools
        # A message was stored, or its status or reason has changed.
        self.changed: Subscribers[[Message]] = Subscribers()
        # A person has been told that a message came back.
        self.told: Subscribers[[]] = Subscribers()
        # A message's text is left in this agent's composer, where we may not touch it.
        self.stranded: Subscribers[[LiveAgent]] = Subscribers()
        # The waiting messages of each agent, by their ids, in the order in which they go.
        self._lines: dict[str, dict[str, Message]] = {}
        self._senders: dict[str, asyncio.Task[None]] = {}
        # The messages in the agents' own queues, by their ids.
        self._followed: dict[str, Delivery] = {}
        # The ids of the agents that we are interrupting, once for each interrupt.
        self._interrupting: list[str] = []
        self._paused = False
        self.troubled = {message.id: message for message in rows.having(TROUBLED)}

    def recover(self, agents: Iterable[LiveAgent]) -> None:
        """Take up what an earlier sidecar left waiting."""
        live = {agent.id: agent for agent in agents}
        for message in self.rows.having(WAITING):
            if not self.rows.has_text(message.id):
                self._abandon(message, "text_lost")
            elif agent := live.get(message.agent):
                self._enter(agent, message)
            else:
                self._abandon(message)

    def waiting(self, agent_id: str) -> list[Message]:
        return list(self._lines.get(agent_id, {}).values())

    def held(self) -> list[Message]:
        """List the messages that are held up. Each agent's first one has the reason."""
        return [message for line in self._lines.values() for message in held_up(line.values())]

    def check_room(self, agent: LiveAgent) -> None:
        if agent.profile is None:
            raise Failure("not_permitted", f"{agent.name} only reports a state, and takes no text")
        check_vouched_for(agent)
        if agent.gone or agent.stopping:
            raise Failure("agent_exited", f"{agent.name} is being stopped")
        if len(self._lines.get(agent.id, ())) >= WAITING_MESSAGES:
            hint = f"`tmux-agents outbox {agent.name}` says why"
            raise Failure("outbox_full", f"1,000 messages already wait for {agent.name}; {hint}")

    def post(self, agent: LiveAgent, message: Message, text: str) -> Message:
        self.check_room(agent)
        message = replace(message, preview=headline(text, 60) or "")
        by_file = agent.profile and not message.command and goes_by_file(agent.profile.send, text)
        if by_file and agent.remote:
            cause = f"a long text goes by a file, which {agent.name} cannot read from there"
            hint = "send at most 500 bytes, with no blank line"
            raise Failure("prompt_too_large", f"{cause}; {hint}")
        try:
            file = self._files.write(message.id, text) if by_file else None
            message = replace(message, file=file)
            self.rows.add(message, text)
        except (Failure, OSError) as error:
            self._files.remove(message.id)
            raise Failure("storage", f"the message was not stored, nor sent: {error}") from error
        self.troubled.pop(message.id, None)
        self._enter(agent, message)
        return message

    def cancel(self, message: Message) -> None:
        """Cancel a waiting message, or dismiss one that has failed."""
        if message.status in (MessageStatus.SENDING, MessageStatus.DELIVERED):
            raise Failure("not_permitted", f"message {message.id} has already been typed")
        self._save(replace(message, status=MessageStatus.CANCELLED, reason=None))

    def mark_told(self, message_id: str) -> None:
        """Stop counting a message that came back as news. It can still be resent."""
        message = self.troubled.get(message_id)
        if message and message.reason in ("refused", "withdrawn"):
            self.troubled[message_id] = message = replace(message, told=True)
            self.rows.update(message)
            self.told.announce()

    def release(self, message: Message) -> None:
        """Let a message go that a failed turn holds."""
        self._save(failed_turns.released(message, time.time()))

    @contextlib.asynccontextmanager
    async def interrupting(self, agent: LiveAgent) -> AsyncIterator[Interruption]:
        """Type no message during this block, and then withdraw those that came back."""
        interruption, was_running = (
            Interruption(self._watcher, agent),
            agent.verdict.state is State.RUNNING,
        )
        self._interrupting.append(agent.id)
        try:
            yield interruption
            if was_running:
                await _until(lambda: not self._is_pasting(agent.id), _UNHEARD)
                await interruption.withdraw(self._latest(agent), self._in_queue_of(agent))
            if interruption.stranded:
                self.stranded.announce(agent)
        finally:
            self._interrupting.remove(agent.id)
            agent.wake_waiters()

    def forget(self, pruned: Iterable[str]) -> None:
        """Drop what is left of the messages that the store has pruned."""
        for message_id in pruned:
            self.troubled.pop(message_id, None)
            self._files.remove(message_id)

    async def finish(self, patience: float) -> None:
        """Begin no more deliveries, and let those under way end."""
        self._paused = True
        await _until(lambda: not any(map(self._is_pasting, self._lines)), patience)

    def _is_pasting(self, agent_id: str) -> bool:
        first = next_up(self.waiting(agent_id))
        return first is not None and first.status is MessageStatus.SENDING and not first.reason

    def _latest(self, agent: LiveAgent) -> Delivery | None:
        sent = [m for m in self.rows.since(agent.started) if m.agent == agent.id]
        delivered = [message for message in sent if message.status is MessageStatus.DELIVERED]
        latest = max(delivered, key=lambda message: message.pasted_at or 0, default=None)
        return self._delivery(agent, latest) if latest and self.rows.has_text(latest.id) else None

    def _in_queue_of(self, agent: LiveAgent) -> list[Delivery]:
        return [self._followed[m.id] for m in self.waiting(agent.id) if m.id in self._followed]

    def _enter(self, agent: LiveAgent, message: Message) -> None:
        line = self._lines.setdefault(agent.id, {})
        line[message.id] = message
        if message.command and awaits_command(agent.verdict):
            # The prompts before it wait for the end of a pause that only it can end.
            for other in list(line.values()):
                if not other.command and other.status is not MessageStatus.SENDING:
                    line[other.id] = line.pop(other.id)
        if agent.id not in self._senders:
            self._senders[agent.id] = asyncio.ensure_future(self._deliver_in_order(agent))
        self.changed.announce(message)

    def _save(self, message: Message) -> None:
        """Every change to a message is stored and announced here."""
        line = self._lines.get(message.agent, {})
        before = line.get(message.id)
        # Were either forgotten, a successor would type what must not be typed.
        binding = before is not None and before.status is not message.status
        binding &= message.status in (MessageStatus.SENDING, MessageStatus.CANCELLED)
        self.rows.update(message, durable=binding)
        if message.status in WAITING:
            line[message.id] = message
        else:
            line.pop(message.id, None)
        self.troubled.pop(message.id, None)
        if message.status in TROUBLED:
            self.troubled[message.id] = message
        if before is None or before.as_json() != message.as_json():
            log.info(
                "message %s to %s: %s %s", message.id, message.to, message.status, message.reason
            )
            self.changed.announce(message)

    def _abandon(self, message: Message, reason: str = "agent_exited") -> None:
        status = (
            MessageStatus.UNCONFIRMED
            if message.status is MessageStatus.SENDING
            else MessageStatus.FAILED
        )
        self._save(replace(message, status=status, reason=reason))

    async def _deliver_in_order(self, agent: LiveAgent) -> None:
        """Deliver one agent's messages, one after another, until none waits."""
        line = self._lines[agent.id]
        while line:
            try:
                head = self._next(agent)
                if agent.gone:
                    for message in self.waiting(agent.id):
                        if message.status is not MessageStatus.SENDING:
                            self._abandon(message)
                if head is None:
                    await agent.changed()
                elif delivery := await self._begin(agent, head.id):
                    await delivery.confirm()
                    await self._conclude(agent, delivery)
            except (Failure, sqlite3.Error) as error:
                log.warning("messages to %s wait: %s", agent.name, error)
                await asyncio.sleep(1)
            except Exception:
                log.exception("messages to %s wait", agent.name)
                await asyncio.sleep(_UNHEARD)
        del self._senders[agent.id], self._lines[agent.id]

    def _next(self, agent: LiveAgent) -> Message | None:
        """Bring the agent's messages up to date with its turns, and return the next to go."""
        now = time.time()
        for message in self.waiting(agent.id):
            reviewed = failed_turns.reviewed(message, agent.verdict, agent.facts.conversation, now)
            if reviewed is not message:
                self._save(reviewed)
            if message.is_in_agent_queue and message.id not in self._followed:
                self._follow(agent, self._delivery(agent, message))
        return next_up(self.waiting(agent.id))

    async def _conclude(self, agent: LiveAgent, delivery: Delivery) -> None:
        if delivery.message.is_in_agent_queue:
            self._follow(agent, delivery)
            return
        if delivery.stranded:
            self.stranded.announce(agent)
        await self._await_late_receipt(agent, delivery)

    def _follow(self, agent: LiveAgent, delivery: Delivery) -> None:
        def is_typing() -> bool:
            first = next_up(self.waiting(agent.id))
            is_sending = first is not None and first.status is MessageStatus.SENDING
            return is_sending or agent.stopping or agent.id in self._interrupting

        async def follow() -> None:
            try:
                await agent_queue.follow(self._watcher, agent, delivery, is_typing)
            finally:
                del self._followed[delivery.message.id]
            await self._conclude(agent, delivery)

        self._followed[delivery.message.id] = delivery
        self._watcher.in_background(follow())

    async def _begin(self, agent: LiveAgent, message_id: str) -> Delivery | None:
        """Wait for the gate, and paste. Return None if the message is no longer the next one."""
        began = time.monotonic()
        found: Hold | None = None
        pause = _FIRST_RETRY

        def if_next() -> Message | None:
            first = self._next(agent)
            return first if first and first.id == message_id else None

        while not (agent.gone and found) and (message := if_next()):
            if message.status is MessageStatus.SENDING:
                return self._delivery(agent, message)
            # What the watcher last saw is enough to go on waiting, but never to type.
            if found is None or found.retry or not self._hold(agent, message):
                async with agent.acting:
                    await self._watcher.look(agent)
                    if not (message := if_next()) or agent.gone:
                        return None
                    if not self._hold(agent, message):
                        delivery = self._delivery(agent, message)
                        if await delivery.paste(self._copies_ahead(agent, delivery)):
                            return delivery
            found = self._hold(agent, message)
            pause = _FIRST_RETRY if found else min(2 * pause, _LAST_RETRY)
            found = found or Hold("unknown_screen", pause, brief=True)
            if not found.brief or time.monotonic() - began > _BRIEF:
                if (message.status, message.reason) != (MessageStatus.HELD, found.reason):
                    self._save(replace(message, status=MessageStatus.HELD, reason=found.reason))
                began = began if found.brief else time.monotonic()
            await agent.changed(found.retry)
        return None

    def _copies_ahead(self, agent: LiveAgent, delivery: Delivery) -> int:
        """Count the same text in the agent's queue, whose receipts must not pass for this one's."""
        copies = [each for each in self._in_queue_of(agent) if each.typed == delivery.typed]
        for copy in copies:
            copy.read()
        return sum(not copy.receipt.trace.taken for copy in copies)

    def _hold(self, agent: LiveAgent, message: Message) -> Hold | None:
        if self._paused or agent.stopping or agent.id in self._interrupting:
            return Hold("busy")
        if is_at_rest(agent.verdict) and self._in_queue_of(agent):
            # The agent is about to take the next from its queue, or to hand it back.
            return Hold("busy", brief=True)
        if agent.controls.problem:
            return Hold("settings")
        if self._awaits_tools(agent, time.time()):
            return Hold("starting", 0.04, brief=True)
        found = hold(message, situation_of(self._watcher, agent), time.time())
        return found or (Hold("storage", 1.0) if self.rows.store.trouble else None)

    def _delivery(self, agent: LiveAgent, message: Message) -> Delivery:
        return Delivery(self._watcher, agent, message, self.rows.text(message.id), self._save)

    async def _await_late_receipt(self, agent: LiveAgent, delivery: Delivery) -> None:
        """Go on looking for a receipt, but only until the next message, which may be the same."""
        deadline, message = time.monotonic() + _LATE, delivery.message

        def is_unchanged() -> bool:
            return self.troubled.get(message.id) in (message, replace(message, told=True))

        while is_unchanged() and (left := deadline - time.monotonic()) > 0:
            delivery.receipt.read()
            if delivery.receipt.trace.taken:
                delivery.note(status=MessageStatus.DELIVERED, reason=None, detail=None)
            elif agent.gone or self._next(agent):
                return
            else:
                await agent.changed(left)


async def _until(holds: Callable[[], bool], seconds: float) -> None:
    deadline = time.monotonic() + seconds
    while not holds() and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
