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
from tmux_agents.core.message import Message, MessageStatus, comparable, to_type
from tmux_agents.core.screens.remote import without_escapes
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.states import Composer, State
from tmux_agents.features.messages.composer_text import (
    has_text_of,
    is_chip_of,
    is_end_of,
    is_text_of,
)
from tmux_agents.features.messages.gate import Hold, obstacle
from tmux_agents.features.messages.situation import situation_of
from tmux_agents.features.messages.trace import MessageTrace
from tmux_agents.host import keyboard
from tmux_agents.host.terminal import bracket_pastes
from tmux_agents.watcher.guarded_input import clients_at, guard_for
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

log = logging.getLogger(__name__)

# With no sign of it for this long, a message is unconfirmed.
_RECEIPT = 10.0
# And a second longer for so many characters: Gemini takes its time over a long paste.
_TAKEN_IN = 2000
# A record gets this long to show a prompt before the screen is believed instead.
_RECORD_FIRST = 1.0
# Our paste must lie in the composer this long before its submit key counts as lost.
_KEY_LOST = 1.0
_MOST_SUBMITS = 4
_START = 24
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
        self.message, self._typed = message, to_type(message, text)
        if message.command and self._rules.bare_commands and len(text.split()) == 1:
            self._typed = text.strip()
        self.trace = MessageTrace(agent, message, self._typed)
        # Tab would only complete a slash command.
        self._key = agent.controls.submit_command if message.command else agent.controls.submit
        self._at_once = self._rules.at_once and not (message.command or agent.controls.careful)
        self._submits = int(self._at_once or message.status is MessageStatus.SENDING)
        # What the screen showed before the paste; unknown after a crash.
        self._before: tuple[str, int] | None = None
        # Whether a person may have typed there since the paste. With no sidecar to watch, a key
        # on any client may have gone to this pane.
        since = int(message.pasted_at or 0)
        taken_up = message.status is MessageStatus.SENDING
        self._touched = taken_up and any(client.activity >= since for client in watcher.clients)

    async def paste(self) -> bool:
        """Paste the text, straight after a look. Return False if the guard let nothing through."""
        agent, waiting = self._agent, self.message
        if agent.was_suspended:
            bracket_pastes(agent.pane)
        record, offset = agent.facts.record, 0
        with contextlib.suppress(OSError):
            offset = os.stat(record).st_size if record else 0
        self._before = (agent.reading.last_turn, self._times_shown())
        self._note(
            status=MessageStatus.SENDING,
            reason=None,
            pasted_at=time.time(),
            record=record,
            offset=offset,
            turn_before=agent.verdict.turn,
        )
        self.trace = MessageTrace(agent, self.message, self._typed)
        text = without_escapes(self._typed) if agent.remote else self._typed
        if await self._type(text, self._key if self._at_once else ""):
            return True
        self.message = waiting
        self._save(waiting)
        return False

    async def confirm(self) -> None:
        """Submit the paste and look for a receipt, until it is `delivered` or `unconfirmed`."""
        agent = self._agent
        began = signal = time.monotonic()
        lying_since: float | None = None
        limit = _RECEIPT + len(self._typed) / _TAKEN_IN
        while not agent.gone and time.monotonic() - signal < limit:
            await agent.changed(0.05 if time.monotonic() - began < 1 else 0.25)
            await self._watcher.look(agent)
            self.trace.read()
            typed_at = situation_of(self._watcher, agent).typed_at or 0
            self._touched |= typed_at >= int(self.message.pasted_at or 0)
            now = time.monotonic()
            if self.trace.received or self._screen_confirms(now - began):
                if agent.verdict.state is not State.RUNNING:
                    # The record may be newer than the look, and `wait` would see an agent at rest.
                    await self._watcher.look(agent)
                break
            if not self._is_in_composer():
                lying_since = None
                if reason := self._hidden_by():
                    await self._sit_out(
                        reason, _RECORD_FIRST if now - began < _RECORD_FIRST else None
                    )
                    signal = time.monotonic()
            elif found := self._obstacle():
                await self._sit_out(found.reason, found.retry)
                signal = time.monotonic()
            elif lying_since is None and self._patience():
                lying_since = now
            elif now - (lying_since or 0) >= self._patience() and await self._submit():
                lying_since, signal = None, now
        else:
            self.trace.read()
            # A command such as /exit leaves no other trace.
            if not (self.trace.received or (agent.gone and self.message.command)):
                self._note(status=MessageStatus.UNCONFIRMED, reason="no_receipt")
                return
        self._note(status=MessageStatus.DELIVERED, reason=None)

    def _patience(self) -> float:
        """How long our paste must lie in the composer before the next submit key."""
        return max(self._rules.pause_ms / 1000, _KEY_LOST if self._submits else 0)

    def _hidden_by(self) -> str | None:
        """Why our paste may still be there, although the composer does not show it alone."""
        reading, state = self._agent.reading, self._agent.verdict.state
        # The screen of a stopped program is not read, so its composer still seems to show.
        if self._agent.process.stopped:
            return State.PAUSED
        if reading.composer is Composer.ABSENT and state in _COVERED:
            return state
        return "draft" if has_text_of(reading.draft, self._typed) else None

    def _obstacle(self) -> Hold | None:
        situation = situation_of(self._watcher, self._agent)
        if situation.verdict.state is State.RUNNING and not situation.queues:
            return Hold("busy")
        return obstacle(situation, time.time())

    async def _sit_out(self, reason: str, retry: float | None) -> None:
        self._note(reason=str(reason))
        await self._agent.changed(retry)

    async def _submit(self) -> bool:
        if self._submits >= _MOST_SUBMITS:
            return False
        async with self._agent.acting:
            await self._watcher.look(self._agent)
            if self._obstacle() or not self._is_in_composer():
                return False
            before = (self._agent.reading.last_turn, self._times_shown())
            pressed = await self._type("", self._key)
        if pressed:
            self._before = self._before or before
        self._submits += pressed
        return pressed

    async def _type(self, text: str, key: str) -> bool:
        """Return whether it was typed. In doubt that is True, so that it is never typed twice."""
        agent, tmux = self._agent, self._watcher.tmux
        if agent.gone or agent.stopping or not (agent.check_process() and agent.in_foreground):
            return False
        viewers = [c for c in clients_at(self._watcher, agent) if c.key_table != "prefix"]
        pause = 0.25 + len(text) / 500_000
        guard = guard_for(agent, time.time())
        try:
            typed = await asyncio.to_thread(keyboard.paste, tmux, guard, text, key, viewers, pause)
        except Failure as failure:
            log.warning("message %s: %s", self.message.id, failure)
            typed = True
        if viewers and typed:
            self._watcher.in_background(self._release(viewers, pause))
        return typed

    async def _release(self, viewers: list[Client], pause: float) -> None:
        await asyncio.sleep(pause)
        await asyncio.to_thread(keyboard.release, self._watcher.tmux, viewers)

    def _is_in_composer(self) -> bool:
        draft = self._agent.reading.draft
        if is_text_of(draft, self._typed):
            return True
        # A chip does not show whose paste it is, so nobody else may have had the keyboard.
        scrolled = bool(self._agent.remote) and is_end_of(draft, self._typed)
        return not self._touched and (scrolled or is_chip_of(self._rules, draft, self._typed))

    def _screen_confirms(self, waited: float) -> bool:
        agent, reading = self._agent, self._agent.reading
        if self._before is None or not self._submits or self._is_in_composer():
            return False
        if self.message.command:
            return True
        running = agent.verdict.state is State.RUNNING
        if self.trace.is_traced and not (running and self._rules.queue == "screen"):
            return False
        if agent.records and not agent.facts.untied and waited < _RECORD_FIRST:
            return False
        last_turn, times_shown = self._before
        if self._times_shown() > times_shown and comparable(reading.draft) == "":
            return True
        new_turn = reading.last_turn not in ("", last_turn) or running
        return not self.message.now and (new_turn or agent.verdict.turn != self.message.turn_before)

    def _times_shown(self) -> int:
        screen = comparable(Screen(self._agent.capture.view.screen).text)
        return screen.count(comparable(self._typed[: 4 * _START])[:_START] or "\0")

    def _note(self, **changes: Any) -> None:
        changed = replace(self.message, **changes)
        if changed != self.message:
            self._save(changed)
            self.message = changed
