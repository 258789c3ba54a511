"""Takes each agent's messages from the outbox, one after another, and delivers them."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import sqlite3
import time
from collections.abc import AsyncIterator, Callable
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.message import TIMED, Message, MessageStatus
from tmux_agents.core.rest import is_at_rest
from tmux_agents.core.states import State
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.features.messages import agent_queue, failed_turns
from tmux_agents.features.messages.delivery import Delivery
from tmux_agents.features.messages.gate import Hold, backoff, hold
from tmux_agents.features.messages.interruption import Interruption
from tmux_agents.features.messages.line import next_up
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.messages.situation import situation_of
from tmux_agents.features.messages.usage_limits import UsageLimits
from tmux_agents.features.messages.wall_timers import WallTimers
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

log = logging.getLogger(__name__)

# A sender is not told of a hold that is only the evidence settling, unless it lasts this long.
# That is longer than the 2 s for which a record is awaited, as it is after a refused command.
_BRIEF = 3.0
# How long a receipt is still looked for after a message has become unconfirmed.
_LATE = 600.0
_UNHEARD = 5.0
# The pause after the guard has refused a paste doubles each time, between these bounds.
_FIRST_RETRY, _LAST_RETRY = 0.025, 1.0


class Dispatcher:
    def __init__(
        self,
        watcher: Watcher,
        outbox: Outbox,
        limits: UsageLimits,
        awaits_tools: Callable[[LiveAgent, float], bool],
    ) -> None:
        self._limits, self._timers = limits, WallTimers(watcher)
        self._watcher, self._outbox, self._awaits_tools = watcher, outbox, awaits_tools
        # A message's text is left in this agent's composer, where we may not touch it.
        self.stranded: Subscribers[[LiveAgent]] = Subscribers()
        self._senders: dict[str, asyncio.Task[None]] = {}
        # The messages in the agents' own queues, by their ids.
        self._followed: dict[str, Delivery] = {}
        # The ids of the agents that we are interrupting, once for each interrupt.
        self._interrupting: list[str] = []
        self._paused = False
        outbox.entered.subscribe(self._start)

    @contextlib.asynccontextmanager
    async def interrupting(self, agent: LiveAgent) -> AsyncIterator[Interruption]:
        """Type no message during this block, and then withdraw those that came back."""
        interruption = Interruption(self._watcher, agent)
        was_running = agent.verdict.state is State.RUNNING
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

    async def finish(self, patience: float) -> None:
        """Begin no more deliveries, and let those under way end."""
        self._paused = True
        await _until(lambda: not any(map(self._is_pasting, self._senders)), patience)

    def _is_pasting(self, agent_id: str) -> bool:
        first = next_up(self._outbox.waiting(agent_id))
        return first is not None and first.status is MessageStatus.SENDING and not first.reason

    def _latest(self, agent: LiveAgent) -> Delivery | None:
        sent = [m for m in self._outbox.rows.since(agent.started) if m.agent == agent.id]
        delivered = [message for message in sent if message.status is MessageStatus.DELIVERED]
        latest = max(delivered, key=lambda message: message.pasted_at or 0, default=None)
        return (
            self._delivery(agent, latest)
            if latest and self._outbox.rows.has_text(latest.id)
            else None
        )

    def _in_queue_of(self, agent: LiveAgent) -> list[Delivery]:
        return [
            self._followed[m.id] for m in self._outbox.waiting(agent.id) if m.id in self._followed
        ]

    def _start(self, agent: LiveAgent) -> None:
        if agent.id not in self._senders:
            self._senders[agent.id] = asyncio.ensure_future(self._deliver_in_order(agent))

    async def _deliver_in_order(self, agent: LiveAgent) -> None:
        """Deliver one agent's messages, one after another, until none waits."""
        while self._outbox.waiting(agent.id):
            try:
                limit, head = self._limits.hold(agent, time.time()), self._next(agent)
                if agent.gone:
                    for message in self._outbox.waiting(agent.id):
                        if message.status is not MessageStatus.SENDING:
                            self._outbox.abandon(message)
                if head is None:
                    await self._sleep(agent, limit)
                elif delivery := await self._begin(agent, head.id):
                    await delivery.confirm()
                    await self._conclude(agent, delivery)
            except (Failure, sqlite3.Error) as error:
                log.warning("messages to %s wait: %s", agent.name, error)
                await asyncio.sleep(1)
            except Exception:
                log.exception("messages to %s wait", agent.name)
                await asyncio.sleep(_UNHEARD)
        del self._senders[agent.id]

    def _next(self, agent: LiveAgent) -> Message | None:
        """Bring the agent's messages up to date with its turns, and return the next to go."""
        now, conversation = time.time(), agent.facts.conversation
        limit, is_retrying = self._limits.hold(agent, now), self._outbox.is_retrying(agent.id)
        for message in self._outbox.waiting(agent.id):
            reviewed = failed_turns.reviewed(
                message, agent.verdict, conversation, now, limit, is_retrying=is_retrying
            )
            if reviewed is not message:
                self._outbox.save(reviewed)
            if message.is_in_agent_queue and message.id not in self._followed:
                self._follow(agent, self._delivery(agent, message))
        return next_up(self._outbox.waiting(agent.id))

    async def _conclude(self, agent: LiveAgent, delivery: Delivery) -> None:
        if delivery.message.is_in_agent_queue:
            self._follow(agent, delivery)
            return
        if delivery.stranded:
            self.stranded.announce(agent)
        await self._await_late_receipt(agent, delivery)

    def _follow(self, agent: LiveAgent, delivery: Delivery) -> None:
        def is_typing() -> bool:
            first = next_up(self._outbox.waiting(agent.id))
            is_sending = first is not None and first.status is MessageStatus.SENDING
            return is_sending or agent.stopping or agent.id in self._interrupting

        async def follow() -> None:
            try:
                await agent_queue.follow(agent, delivery, is_typing)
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
                self._show_hold(message, found)
                began = began if found.brief else time.monotonic()
            elif message.reason in TIMED:
                self._outbox.save(replace(message, status=MessageStatus.QUEUED, reason=None))
            await self._sleep(agent, found)
        return None

    def _show_hold(self, message: Message, found: Hold) -> None:
        held = replace(message, status=MessageStatus.HELD, reason=found.reason, until=found.until)
        if held != message:
            self._outbox.save(held)

    async def _sleep(self, agent: LiveAgent, found: Hold | None) -> None:
        if found and found.until:
            await self._timers.sleep(agent, found.until)
        else:
            await agent.changed(found.retry if found else None)

    def _copies_ahead(self, agent: LiveAgent, delivery: Delivery) -> int:
        """Count the same text in the agent's queue, whose receipts must not pass for this one's."""
        copies = [each for each in self._in_queue_of(agent) if each.typed == delivery.typed]
        for copy in copies:
            copy.read()
        return sum(not copy.receipt.trace.taken for copy in copies)

    def _hold(self, agent: LiveAgent, message: Message) -> Hold | None:
        if self._paused or agent.stopping or agent.id in self._interrupting:
            return Hold("busy")
        if found := self._hold_for_time(agent, message):
            return found
        if is_at_rest(agent.verdict) and self._in_queue_of(agent):
            # The agent is about to take the next from its queue, or to hand it back.
            return Hold("busy", brief=True)
        if agent.controls.problem:
            return Hold("settings")
        if self._awaits_tools(agent, time.time()):
            return Hold("starting", 0.04, brief=True)
        found = hold(message, situation_of(self._watcher, agent), time.time())
        return found or (Hold("storage", 1.0) if self._outbox.rows.store.trouble else None)

    def _hold_for_time(self, agent: LiveAgent, message: Message) -> Hold | None:
        if message.now:
            return None
        limits, now = self._limits, time.time()
        return (
            limits.hold(agent, now)
            or backoff(message, now)
            or limits.hold_for_restart(agent, message, now)
        )

    def _delivery(self, agent: LiveAgent, message: Message) -> Delivery:
        return Delivery(
            self._watcher, agent, message, self._outbox.rows.text(message.id), self._outbox.save
        )

    async def _await_late_receipt(self, agent: LiveAgent, delivery: Delivery) -> None:
        """Go on looking for a receipt, but only until the next message, which may be the same."""
        deadline, message = time.monotonic() + _LATE, delivery.message

        def is_unchanged() -> bool:
            return self._outbox.troubled.get(message.id) in (message, replace(message, told=True))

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
