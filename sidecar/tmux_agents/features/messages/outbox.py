"""The outbox: every message is stored first, then waits its turn for its agent."""

from __future__ import annotations

import asyncio
import logging
import sqlite3
import time
from collections.abc import Callable, Iterable
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.limits import WAITING_MESSAGES
from tmux_agents.core.message import TROUBLED, WAITING, Message, MessageStatus
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.core.text import headline
from tmux_agents.features.messages.composer_text import goes_by_file
from tmux_agents.features.messages.delivery import Delivery
from tmux_agents.features.messages.gate import Hold, awaits_command, hold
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
        # The waiting messages of each agent, by their ids, in the order in which they go.
        self._lines: dict[str, dict[str, Message]] = {}
        self._senders: dict[str, asyncio.Task[None]] = {}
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

    def heads(self) -> list[tuple[Message, int]]:
        """Give each agent's first waiting message, with the number that wait for that agent."""
        return [(next(iter(line.values())), len(line)) for line in self._lines.values() if line]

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

    def forget(self, pruned: Iterable[str]) -> None:
        """Drop what is left of the messages that the store has pruned."""
        for message_id in pruned:
            self.troubled.pop(message_id, None)
            self._files.remove(message_id)

    async def finish(self, patience: float) -> None:
        """Begin no more deliveries, and let those under way end."""
        self._paused = True
        deadline = time.monotonic() + patience
        while time.monotonic() < deadline and any(
            head.status is MessageStatus.SENDING and not head.reason for head, _ in self.heads()
        ):
            await asyncio.sleep(0.05)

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
        log.info("message %s to %s: %s %s", message.id, message.to, message.status, message.reason)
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
                head = next(iter(line.values()))
                if agent.gone and head.status is not MessageStatus.SENDING:
                    self._abandon(head)
                elif delivery := await self._begin(agent, head.id):
                    await delivery.confirm()
                    await self._await_late_receipt(agent, delivery)
            except (Failure, sqlite3.Error) as error:
                log.warning("messages to %s wait: %s", agent.name, error)
                await asyncio.sleep(1)
            except Exception:
                log.exception("messages to %s wait", agent.name)
                await asyncio.sleep(_UNHEARD)
        del self._senders[agent.id], self._lines[agent.id]

    async def _begin(self, agent: LiveAgent, message_id: str) -> Delivery | None:
        """Wait for the gate, and paste. Return None if the message is no longer the next one."""
        line, began = self._lines[agent.id], time.monotonic()
        found: Hold | None = None
        pause = _FIRST_RETRY
        while not (agent.gone and found) and (message := line.get(message_id)):
            if next(iter(line)) != message_id:
                return None
            if message.status is MessageStatus.SENDING:
                return self._delivery(agent, message)
            # What the watcher last saw is enough to go on waiting, but never to type.
            if found is None or found.retry or not self._hold(agent, message):
                async with agent.acting:
                    await self._watcher.look(agent)
                    if not (message := line.get(message_id)) or agent.gone:
                        return None
                    if not self._hold(agent, message):
                        delivery = self._delivery(agent, message)
                        if await delivery.paste():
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

    def _hold(self, agent: LiveAgent, message: Message) -> Hold | None:
        if self._paused or agent.stopping:
            return Hold("busy")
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
        while (
            self.troubled.get(message.id) == message and (left := deadline - time.monotonic()) > 0
        ):
            delivery.trace.read()
            if delivery.trace.received:
                self._save(replace(message, status=MessageStatus.DELIVERED, reason=None))
            elif agent.gone or self._lines[agent.id]:
                return
            else:
                await agent.changed(left)
