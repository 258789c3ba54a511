"""The outbox: every message is stored first, then waits its turn for its agent."""

from __future__ import annotations

import contextlib
import logging
import time
from collections.abc import Iterable
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.limits import WAITING_MESSAGES
from tmux_agents.core.message import EDITABLE, TROUBLED, WAITING, Message, MessageStatus
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.core.text import headline
from tmux_agents.features.messages import failed_turns
from tmux_agents.features.messages.composer_text import goes_by_file
from tmux_agents.features.messages.gate import awaits_command
from tmux_agents.features.messages.line import held_up
from tmux_agents.features.messages.message_files import MessageFiles
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.watcher.guarded_input import check_vouched_for
from tmux_agents.watcher.live_agent import LiveAgent

log = logging.getLogger(__name__)


class Outbox:
    """It keeps the messages and their statuses. `Dispatcher` delivers them."""

    def __init__(self, rows: MessageRows, files: MessageFiles) -> None:
        self.rows, self._files = rows, files
        # A message has joined this agent's line.
        self.entered: Subscribers[[LiveAgent]] = Subscribers()
        # A message was stored, or its status or reason has changed.
        self.changed: Subscribers[[Message]] = Subscribers()
        # A message has left its line, delivered or not.
        self.left: Subscribers[[Message]] = Subscribers()
        # A person has been told that a message came back.
        self.told: Subscribers[[]] = Subscribers()
        # The waiting messages of each agent, by their ids, in the order in which they go.
        self._lines: dict[str, dict[str, Message]] = {}
        self.troubled = {message.id: message for message in rows.having(TROUBLED)}
        # The messages that wait for other agents, by their ids.
        self.chained: dict[str, Message] = {}
        # Each agent's latest retry, by the agent's id.
        self.last_retries = {message.agent: message for message in rows.retries()}

    def recover(self, agents: Iterable[LiveAgent]) -> None:
        """Take up what an earlier sidecar left waiting."""
        live = {agent.id: agent for agent in agents}
        for message in self.rows.having(WAITING):
            if not self.rows.has_text(message.id):
                self.abandon(message, "text_lost")
            elif agent := live.get(message.agent):
                self._index(message)
                self._enter(agent, message)
            elif message.host:
                self._lines.setdefault(message.agent, {})[message.id] = message
            else:
                self.abandon(message)

    def waiting(self, agent_id: str) -> list[Message]:
        return list(self._lines.get(agent_id, {}).values())

    def is_retrying(self, agent_id: str) -> bool:
        return agent_id in self.last_retries and self.last_retries[agent_id].is_open_retry

    def held(self) -> list[Message]:
        """List the messages that are held up. Each agent's first one has the reason."""
        return [message for line in self._lines.values() for message in held_up(line.values())]

    def check_room(self, agent: LiveAgent) -> None:
        if agent.profile is None:
            raise Failure("not_permitted", f"{agent.name} only reports a state, and takes no text")
        check_vouched_for(agent)
        if agent.gone or agent.stopping:
            raise Failure("agent_exited", f"{agent.name} is being stopped")
        self.check_line(agent.id, agent.name)

    def check_line(self, agent_id: str, name: str) -> None:
        if len(self._lines.get(agent_id, ())) >= WAITING_MESSAGES:
            hint = f"`tmux-agents outbox {name}` says why"
            raise Failure("outbox_full", f"1,000 messages already wait for {name}; {hint}")

    def for_hosts(self) -> list[Message]:
        """List the waiting and the troubled messages that are for agents on other hosts."""
        waiting = (message for line in self._lines.values() for message in line.values())
        return [message for message in (*waiting, *self.troubled.values()) if message.host]

    def post(self, agent: LiveAgent, message: Message, text: str) -> Message:
        self.check_room(agent)
        message = replace(message, preview=headline(text, 60) or "")
        by_file = _needs_file(agent, message, text)
        if message.with_reply:
            # A remote agent that cannot take the blank line before a reply is refused now.
            _needs_file(agent, message, f"{text}\n\nreply")
        try:
            file = self._files.write(message.id, text) if by_file else None
            message = replace(message, file=file)
            self.rows.add(message, text)
        except (Failure, OSError) as error:
            self._files.remove(message.id)
            raise Failure("storage", f"the message was not stored, nor sent: {error}") from error
        self._index(message, is_new=True)
        self._enter(agent, message)
        return message

    def edit(self, agent: LiveAgent | None, message: Message, text: str) -> Message:
        """Replace a message's text. It keeps its id, its status and its place in the line.

        This cannot race with a delivery, which reads the text and marks the message as `sending`
        without letting anything else run in between.
        """
        assert message.status in EDITABLE
        _check_is_here(message)
        waits = agent is not None and message.status in WAITING
        by_file = agent is not None and waits and _needs_file(agent, message, text)
        try:
            file = self._files.write(message.id, text) if by_file else None
            edited = replace(message, preview=headline(text, 60) or "", file=file)
            self.rows.replace_text(edited, text)
        except (Failure, OSError) as error:
            with contextlib.suppress(Failure, OSError):
                self._restore_file(message)
            raise Failure("storage", f"the message keeps its old text: {error}") from error
        if file is None:
            self._files.remove(message.id)
        self.save(edited)
        return edited

    def keep_unsent(self, message: Message, text: str) -> None:
        """Store a message that we will not type: it is over from the start, or is for a host."""
        message = replace(message, preview=headline(text, 60) or "")
        self.rows.add(message, text)
        if message.status in WAITING:
            self._lines.setdefault(message.agent, {})[message.id] = message
        self._index(message, is_new=True)
        self.changed.announce(message)

    def cancel(self, message: Message, reason: str | None = None) -> None:
        """Cancel a waiting message, or dismiss one that has failed."""
        _check_is_here(message)
        if message.status in (MessageStatus.SENDING, MessageStatus.DELIVERED):
            raise Failure("not_permitted", f"message {message.id} has already been typed")
        detail = None if message.is_chained or message.retry else message.detail
        self.save(replace(message, status=MessageStatus.CANCELLED, reason=reason, detail=detail))

    def mark_told(self, message_id: str) -> None:
        """Stop counting a message that came back as news. It can still be resent."""
        message = self.troubled.get(message_id)
        if message and message.reason in ("refused", "withdrawn"):
            self._index(message := replace(message, told=True))
            self.rows.update(message)
            self.told.announce()

    def release(self, message: Message) -> None:
        """Let a message go that a failed turn holds."""
        self.save(failed_turns.released(message, time.time()))

    def forget(self, pruned: Iterable[str]) -> None:
        """Drop what is left of the messages that the store has pruned."""
        for message_id in pruned:
            self.troubled.pop(message_id, None)
            self._files.remove(message_id)
        self.last_retries = {message.agent: message for message in self.rows.retries()}

    def save(self, message: Message) -> None:
        """Every change to a message is stored and announced here."""
        line = self._lines.setdefault(message.agent, {})
        before = line.get(message.id)
        # Were either forgotten, a successor would type what must not be typed.
        binding = before is not None and before.status is not message.status
        binding &= message.status in (MessageStatus.SENDING, MessageStatus.CANCELLED)
        # What another host has taken is that host's to remember.
        self.rows.update(message, durable=binding and not message.is_taken)
        if message.status in WAITING:
            line[message.id] = message
        else:
            line.pop(message.id, None)
        if not line:
            self._lines.pop(message.agent, None)
        self._index(message)
        if before is None or _shown(before) != _shown(message):
            log.info(
                "message %s to %s: %s %s", message.id, message.to, message.status, message.reason
            )
            self.changed.announce(message)
        if before and message.status not in WAITING:
            self.left.announce(message)

    def readdress(self, message: Message, agent_id: str, name: str) -> Message:
        """Note that a message for a host is now for another agent, or for another name of one."""
        self._lines.get(message.agent, {}).pop(message.id, None)
        self.save(moved := replace(message, agent=agent_id, to=name))
        return moved

    def abandon(self, message: Message, reason: str = "agent_exited") -> None:
        """Give up on a waiting message. One that was pasted may still have arrived."""
        if message.status is MessageStatus.SENDING or message.passed_at:
            status = MessageStatus.UNCONFIRMED
        else:
            # A retry holds nothing of the user's that could be lost.
            status = MessageStatus.CANCELLED if message.retry else MessageStatus.FAILED
        detail = None if message.is_chained else message.detail
        self.save(replace(message, status=status, reason=reason, detail=detail))

    def _index(self, message: Message, *, is_new: bool = False) -> None:
        self.troubled.pop(message.id, None)
        if message.status in TROUBLED:
            self.troubled[message.id] = message
        if message.is_chained and not message.host:
            self.chained[message.id] = message
        else:
            self.chained.pop(message.id, None)
        if message.retry and (
            is_new or self.last_retries.get(message.agent, message).id == message.id
        ):
            self.last_retries[message.agent] = message

    def _restore_file(self, message: Message) -> None:
        if message.file:
            self._files.write(message.id, self.rows.text(message.id))
        else:
            self._files.remove(message.id)

    def _enter(self, agent: LiveAgent, message: Message) -> None:
        line = self._lines.setdefault(agent.id, {})
        line[message.id] = message
        if message.command and awaits_command(agent.verdict):
            # The prompts before it wait for the end of a pause that only it can end.
            for other in list(line.values()):
                if not other.command and other.status is not MessageStatus.SENDING:
                    line[other.id] = line.pop(other.id)
        self.entered.announce(agent)
        self.changed.announce(message)


def _check_is_here(message: Message) -> None:
    if message.passed_at and message.status in WAITING:
        raise passed_on(message)


def passed_on(message: Message) -> Failure:
    cause = f"message {message.id} has been passed to {message.host}"
    return Failure("host_down", f"{cause}, which alone can change it, and cannot be reached")


def _shown(message: Message) -> object:
    return message.as_json(), message.needs_release, message.is_open_retry


def _needs_file(agent: LiveAgent, message: Message, text: str) -> bool:
    by_file = agent.profile and not message.command and goes_by_file(agent.profile.send, text)
    if by_file and agent.remote:
        cause = f"a long text goes by a file, which {agent.name} cannot read from there"
        hint = "send at most 500 bytes, with no blank line"
        raise Failure("prompt_too_large", f"{cause}; {hint}")
    return bool(by_file)
