"""One message's way into an agent: the paste, the submit key, and the receipt."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import Client
from tmux_agents.core.message import AGENT_QUEUE, Message, MessageStatus, to_type
from tmux_agents.core.screens.remote import without_escapes
from tmux_agents.core.states import Composer, Ending, State
from tmux_agents.core.text import excerpt
from tmux_agents.features.messages.composer_text import (
    has_text_of,
    is_chip_of,
    is_end_of,
    is_text_of,
    may_attach_picture,
)
from tmux_agents.features.messages.gate import Hold, obstacle
from tmux_agents.features.messages.receipt import Receipt, fingerprint
from tmux_agents.features.messages.situation import last_key, situation_of
from tmux_agents.features.messages.take_out import await_draft, take_out
from tmux_agents.host import keyboard
from tmux_agents.host.terminal import bracket_pastes
from tmux_agents.watcher.guarded_input import clients_at, guard_for, has_keyboard
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

log = logging.getLogger(__name__)

# With no sign of it for this long, a message is unconfirmed.
_RECEIPT = 10.0
# And a second longer for so many characters: Gemini takes its time over a long paste.
_TAKEN_IN = 2000
# After a submit key, our text must lie in the composer this long before anything is concluded.
_KEY_LOST = 1.0
_MOST_SUBMITS = 4
_LONGEST_DETAIL = 400
_COVERED = (State.BLOCKED, State.PAUSED)


class Delivery:
    """One attempt to deliver a message. It can also finish one that a dead sidecar began."""

    def __init__(
        self,
        watcher: Watcher,
        agent: LiveAgent,
        message: Message,
        text: str,
        save: Callable[[Message], None],
    ) -> None:
        assert agent.profile is not None
        self._watcher, self._agent, self._save = watcher, agent, save
        self._rules = agent.profile.send
        self.message, self.typed = message, to_type(message, text)
        if message.command and self._rules.bare_commands and len(text.split()) == 1:
            self.typed = text.strip()
        self.receipt = Receipt(agent, message, self.typed)
        self.time_for_receipt = _RECEIPT + len(self.typed) / _TAKEN_IN
        # Tab would only complete a slash command.
        self._key = agent.controls.submit_command if message.command else agent.controls.submit
        self._at_once = self._rules.at_once and not (message.command or agent.controls.careful)
        self._at_once &= not may_attach_picture(self._rules, self.typed)
        self._submits = 0
        # How long the paste took to show. Over a slow link, a key's effect takes as long.
        self._lag = 0.0
        # Whether a person may have typed there since the paste. With no sidecar to watch, a key
        # on any client may have gone to this pane.
        since = int(message.pasted_at or 0)
        taken_up = message.status is MessageStatus.SENDING
        self.touched = taken_up and any(client.activity >= since for client in watcher.clients)
        # Whether our text is left in the composer, where only a person can deal with it.
        self.stranded = False

    async def paste(self, copies_ahead: int = 0) -> bool:
        """Paste the text, straight after a look. Return False if the guard let nothing through."""
        agent, waiting = self._agent, self.message
        if agent.was_suspended:
            bracket_pastes(agent.pane)
        record, offset = agent.facts.record, 0
        with contextlib.suppress(OSError):
            offset = os.stat(record).st_size if record else 0
        self.note(
            status=MessageStatus.SENDING,
            reason=None,
            pasted_at=time.time(),
            stamp=os.urandom(8).hex(),
            record=record,
            offset=offset,
            turn_before=agent.verdict.turn,
            copies_ahead=copies_ahead,
            before_key=fingerprint(agent) if self._at_once else None,
        )
        self.receipt = Receipt(agent, self.message, self.typed)
        text = without_escapes(self.typed) if agent.remote else self.typed
        if await self._type(text, self._key if self._at_once else ""):
            self.note(stamp=None)
            return True
        self.message = waiting
        self._save(waiting)
        return False

    async def confirm(self) -> None:
        """Submit the paste, and go on until it has an outcome or is in the agent's own queue."""
        agent = self._agent
        began = signal = time.monotonic()
        lying_since: float | None = None
        while not agent.gone and time.monotonic() - signal < self.time_for_receipt:
            await agent.changed(0.05 if time.monotonic() - began < 1 else 0.25)
            await self._watcher.look(agent)
            if await self._settle():
                return
            now = time.monotonic()
            if not self.is_in_composer():
                lying_since = None
                if reason := self._hidden_by():
                    # The record may be about to show it, and a change of that wakes nobody.
                    await self._sit_out(reason, 1.0 if now - began < 1 else None)
                    signal = time.monotonic()
                continue
            if agent.remote and not self._lag:
                self._lag = now - began
            if found := self._obstacle():
                await self._sit_out(found.reason, found.retry)
                signal = time.monotonic()
            elif lying_since is None and self._patience():
                lying_since = now
            elif now - (lying_since or 0) < self._patience():
                pass
            elif not self._may_submit():
                await self.hand_back(agent.reading.refusal)
                return
            elif await self._submit():
                lying_since, signal = None, now
        if await self._was_never_pasted():
            self.note(status=MessageStatus.QUEUED, reason=None, pasted_at=None, stamp=None)
        else:
            self._give_up()

    def read(self) -> None:
        """Take in what the last look showed."""
        self.receipt.read()
        typed_at = last_key(self._watcher, self._agent) or 0
        self.touched |= typed_at >= int(self.message.pasted_at or 0)

    async def hand_back(self, words: str | None) -> None:
        """Fail a message that the agent did not keep, and take its text out of the composer."""
        agent = self._agent
        withdrawn = not words and self.was_interrupted()

        def is_ours() -> bool:
            self.read()
            return self.is_in_composer() and not (self.touched or self.receipt.trace.taken)

        if await await_draft(self._watcher, agent):
            self.stranded = not await take_out(self._watcher, agent, self.typed, is_ours)
        if self.receipt.trace.taken:
            self.note(status=MessageStatus.DELIVERED, reason=None)
        else:
            self.fail("withdrawn" if withdrawn else "refused", words)

    def was_interrupted(self) -> bool:
        turn = self._agent.facts.conversation.turn
        # On a screen that cannot be read, only the record says so.
        recorded = turn.at if turn and turn.ending is Ending.INTERRUPTED else 0
        return max(self._agent.verdict.interrupted_at or 0, recorded) > (
            self.message.pasted_at or 0
        )

    def fail(self, reason: str, words: str | None = None) -> None:
        detail = excerpt((words or "").replace("└", ""), _LONGEST_DETAIL)
        self.note(status=MessageStatus.FAILED, reason=reason, detail=detail)

    def note(self, **changes: Any) -> None:
        changed = replace(self.message, **changes)
        if changed != self.message:
            self._save(changed)
            self.message = changed

    def is_in_composer(self) -> bool:
        draft = self._agent.reading.draft
        if is_text_of(self._rules, draft, self.typed):
            return True
        # A chip does not show whose paste it is, so nobody else may have had the keyboard.
        may_scroll = self._rules.scrolls or bool(self._agent.remote)
        scrolled = may_scroll and is_end_of(draft, self.typed)
        return not self.touched and (scrolled or self._shows_chip())

    def _shows_chip(self) -> bool:
        return is_chip_of(self._rules, self._agent.reading.draft, self.typed)

    async def _settle(self) -> bool:
        """Record the message's outcome if the last look shows one, and return whether it did."""
        self.read()
        receipt, agent = self.receipt, self._agent
        has_left = not self.is_in_composer()
        if not receipt.trace.taken and (words := receipt.refusal()):
            await self.hand_back(words)
        elif receipt.trace.taken or (has_left and receipt.screen_confirms()):
            if agent.verdict.state is not State.RUNNING:
                # The record may be newer than the look, and `wait` would see an agent at rest.
                await self._watcher.look(agent)
            self.note(status=MessageStatus.DELIVERED, reason=None)
        elif has_left and receipt.is_in_agent_queue():
            self.note(reason=AGENT_QUEUE)
        else:
            return False
        return True

    async def _was_never_pasted(self) -> bool:
        """By the end of the wait for a receipt, no call of a dead sidecar is still running."""
        if self.message.stamp is None or self._agent.gone:
            return False
        last = await asyncio.to_thread(keyboard.last_stamp, self._watcher.tmux, self._agent.pane.id)
        return last != self.message.stamp

    def _give_up(self) -> None:
        agent, trace = self._agent, self.receipt.trace
        trace.read()
        self.stranded = not agent.gone and self.is_in_composer()
        is_empty = agent.reading.composer is Composer.EMPTY and not agent.gone
        is_at_work = agent.verdict.state is State.RUNNING and is_empty
        can_follow = self._rules.queue and (trace.is_traced or self.receipt.is_checking())
        # A command such as /exit leaves no other trace.
        has_run = agent.gone and self.message.command and self.message.before_key is not None
        if trace.taken or has_run:
            self.note(status=MessageStatus.DELIVERED, reason=None)
        elif trace.received or (is_at_work and self.message.before_key and can_follow):
            # A hook may be taking its time, or a turn began just before the paste.
            self.note(reason=AGENT_QUEUE)
        elif self.touched and trace.is_traced and self._shows_chip():
            # A person has had the keyboard, so the chip stays. But the record lacks our text.
            self.stranded = not agent.gone
            self.fail("refused")
        else:
            self.note(status=MessageStatus.UNCONFIRMED, reason="no_receipt")

    def _patience(self) -> float:
        """How long our paste must lie in the composer before the next step."""
        after_key = _KEY_LOST + 2 * self._lag if self.message.before_key else 0
        return max(self._rules.pause_ms / 1000, after_key)

    def _may_submit(self) -> bool:
        """A key is repeated only if the last one had no effect, or a refused text could get in."""
        before_key = self.message.before_key
        return before_key is None or self.receipt.proves_key_lost(before_key)

    def _hidden_by(self) -> str | None:
        """Why our paste may still be there, although the composer does not show it alone."""
        reading, state = self._agent.reading, self._agent.verdict.state
        # The screen of a stopped program is not read, so its composer still seems to show.
        if self._agent.process.stopped:
            return State.PAUSED
        if reading.composer is Composer.ABSENT and state in _COVERED:
            return state
        if reading.other_view:
            return "other_view"
        return "draft" if has_text_of(reading.draft, self.typed) else None

    def _obstacle(self) -> Hold | None:
        situation = situation_of(self._watcher, self._agent)
        if situation.verdict.state is State.RUNNING and not situation.queues:
            return Hold("busy")
        return obstacle(situation, time.time())

    async def _sit_out(self, reason: str, retry: float | None) -> None:
        self.note(reason=str(reason))
        await self._agent.changed(retry)

    async def _submit(self) -> bool:
        if self._submits >= _MOST_SUBMITS:
            return False
        async with self._agent.acting:
            await self._watcher.look(self._agent)
            self.read()
            if self._obstacle() or not (self.is_in_composer() and self._may_submit()):
                return False
            before = self.message.before_key
            self.note(before_key=fingerprint(self._agent))
            if not (pressed := await self._type("", self._key)):
                self.note(before_key=before)
        return pressed

    async def _type(self, text: str, key: str) -> bool:
        """Return whether it was typed. In doubt that is True, so that it is never typed twice."""
        agent, tmux = self._agent, self._watcher.tmux
        guard = replace(guard_for(agent, time.time()), stamp=self.message.stamp if text else None)
        if not await has_keyboard(self._watcher, agent) or agent.stopping:
            return False
        viewers = [c for c in clients_at(self._watcher, agent) if c.key_table != "prefix"]
        pause = 0.25 + len(text) / 500_000
        self.receipt.note_screen()
        try:
            typed = await asyncio.to_thread(keyboard.paste, tmux, guard, text, key, viewers, pause)
        except Failure as failure:
            log.warning("message %s: %s", self.message.id, failure)
            typed = True
        if key and typed:
            self._submits += 1
            self.receipt.note_submit_key()
        if viewers and typed:
            self._watcher.in_background(self._release(viewers, pause))
        return typed

    async def _release(self, viewers: list[Client], pause: float) -> None:
        await asyncio.sleep(pause)
        await asyncio.to_thread(keyboard.release, self._watcher.tmux, viewers)
