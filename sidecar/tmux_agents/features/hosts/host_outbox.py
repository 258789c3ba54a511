"""The messages for one host. Each is stored here first, and then passed on under its own id.

The host takes an id only once, so a message whose fate is in doubt is simply offered again.
"""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import HOST_DOWN, host_of, on_host, without_host
from tmux_agents.core.message import TROUBLED, WAITING, Message, MessageStatus, Predecessor
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.core.text import excerpt
from tmux_agents.features.hosts.link import LinkLost
from tmux_agents.features.hosts.translation import MessageState
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.store.history import KEPT

Offer = Callable[[Mapping[str, Any]], Awaitable[None]]
# A host forgets a delivered message after `KEPT`, and would then take its id a second time.
_REMEMBERED = KEPT - 24 * 3600
_TRY_AGAIN = 0.5


class HostOutbox:
    def __init__(self, host: str, outbox: Outbox) -> None:
        self._host, self._outbox, self._rows = host, outbox, outbox.rows
        # This gives the id of an agent, one of whose messages has changed.
        self.changed: Subscribers[[str]] = Subscribers()
        self._posted = asyncio.Event()

    def has(self, message_id: str) -> bool:
        message = self._rows.get(message_id)
        return message is not None and message.host == self._host

    def waiting(self, agent_id: str) -> list[Message]:
        return self._outbox.waiting(agent_id)

    def passed_ids(self) -> list[str]:
        """List the messages whose status the host may have changed since we last heard."""
        return [message.id for message in self._open() if message.passed_at]

    def mark_withdrawn_told(self, agent_id: str) -> None:
        """The answer to `interrupt` has named the messages that came back."""
        for message in self._open():
            if (message.agent, message.reason) == (agent_id, "withdrawn"):
                self._outbox.mark_told(message.id)

    def post(self, message: Message, text: str, *, is_reachable: bool) -> Message:
        try:
            self._outbox.keep_unsent(message if is_reachable else self._held(message), text)
        except Failure as error:
            raise Failure("storage", f"the message was not stored, nor sent: {error}") from error
        self._posted.set()
        self.changed.announce(message.agent)
        return self._rows.get(message.id) or message

    def hold_all(self) -> None:
        for message in filter(_is_here, self._open()):
            if (held := self._held(message)) != message:
                self._save(held)

    def give_to(self, twin: str, agent_ids: Collection[str]) -> bool:
        """Move the messages for these agents of `twin`, which is this host by another name."""
        moved = [(m, on_host(twin, without_host(m.agent))) for m in self._open()]
        moved = [(message, agent_id) for message, agent_id in moved if agent_id in agent_ids]
        for message, agent_id in moved:
            self._outbox.readdress(message, agent_id, on_host(twin, without_host(message.to)))
        return bool(moved)

    def take(self, state: MessageState, *, only_if_new: bool = False) -> None:
        """Note what the host says of a message, if that is one of ours.

        An answer can be overtaken by a later event, so it counts `only_if_new`.
        """
        message = self._rows.get(state.id)
        if not (message and message.host == self._host == host_of(state.to_id)):
            return
        if message.passed_at is None or (only_if_new and message.is_taken):
            return
        if state.to_id != message.agent:
            message = self._outbox.readdress(message, state.to_id, state.to)
        shown = {
            key: getattr(state, key) for key in ("status", "reason", "detail", "until", "preview")
        }
        after = tuple(Predecessor("", name, 0) for name in state.after)
        told = message.told and state.status in TROUBLED
        self._save(replace(message, **shown, after=after, told=told, is_taken=True))

    def lost_there(self, message_ids: Collection[str]) -> None:
        """The host does not know these. Give up on those that it may have had, and forgotten."""
        for message in self._open():
            is_old = time.time() - (message.passed_at or 0) > _REMEMBERED
            if message.id in message_ids and (message.is_taken or is_old):
                is_open = message.status in WAITING
                detail = f"{self._host} no longer knows what became of it"
                lost = replace(
                    message, status=MessageStatus.UNCONFIRMED, reason="no_receipt", detail=detail
                )
                self._save(_taken_back(lost if is_open else message))

    async def pass_on(self, is_responsive: Callable[[], bool], offer: Offer) -> None:
        """Offer each message in the order in which they were sent, until the link is lost."""
        while True:
            self._posted.clear()
            if any(map(_is_here, self._open())):
                for message in self._rows.having(WAITING):
                    if message.host == self._host and _is_here(message):
                        await self._pass_one(message.id, is_responsive, offer)
            await self._posted.wait()

    async def _pass_one(
        self, message_id: str, is_responsive: Callable[[], bool], offer: Offer
    ) -> None:
        # It may be cancelled or edited whenever something else runs.
        while (message := self._rows.get(message_id)) and _is_here(message):
            if not self._rows.has_text(message_id):
                self._outbox.abandon(message, "text_lost")
            elif not (is_responsive() and self._mark_passed(message)):
                await asyncio.sleep(_TRY_AGAIN)
            else:
                await self._offer(message, offer)

    def _mark_passed(self, message: Message) -> bool:
        """This must be in the file first, or a successor would let the user cancel it here."""
        passed_at = message.passed_at or time.time()
        sending = replace(message, status=MessageStatus.SENDING, reason=None, detail=None)
        with contextlib.suppress(Failure):
            self._save(replace(sending, passed_at=passed_at))
            return True
        self._save(replace(message, status=MessageStatus.HELD, reason="storage"))
        return False

    async def _offer(self, message: Message, offer: Offer) -> None:
        request = {
            "id": message.id,
            "target": without_host(message.agent),
            "text": self._rows.text(message.id),
            "now": message.now,
            "command": message.command,
            "after": [without_host(each.id) for each in message.after],
            "with_reply": message.with_reply,
        }
        try:
            await offer(request)
        except LinkLost:
            raise
        except Failure as failure:
            if failure.code == "host_down":
                # It came too late, and is offered again.
                await asyncio.sleep(_TRY_AGAIN)
            elif (now := self._rows.get(message.id)) and not now.is_taken:
                detail = excerpt(str(failure))
                failed = replace(
                    message, status=MessageStatus.FAILED, reason=failure.code, detail=detail
                )
                self._save(_taken_back(failed))
        else:
            if (now := self._rows.get(message.id)) and _is_here(now):
                raise ValueError("its answer is about another message")

    def _held(self, message: Message) -> Message:
        doubt = (
            f"the link was lost as it was passed on; {self._host} gets it once, when that is back"
        )
        detail = doubt if message.passed_at else None
        return replace(message, status=MessageStatus.HELD, reason=HOST_DOWN, detail=detail)

    def _open(self) -> list[Message]:
        return [message for message in self._outbox.for_hosts() if message.host == self._host]

    def _save(self, message: Message) -> None:
        self._outbox.save(message)
        self.changed.announce(message.agent)


def _is_here(message: Message) -> bool:
    """Whether it waits, and its host is not known to have it."""
    return message.status in WAITING and not message.is_taken


def _taken_back(message: Message) -> Message:
    """The host does not have it, so it can be cancelled, edited and resent here."""
    return replace(message, passed_at=None, is_taken=False)
