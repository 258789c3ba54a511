"""Gives a dialog one answer, and confirms that the agent took it."""

from __future__ import annotations

import asyncio
import re
import time
from collections.abc import Callable
from functools import partial

from tmux_agents.core.decide import REDRAW, SETTLED
from tmux_agents.core.dialog import Option
from tmux_agents.core.errors import Failure
from tmux_agents.core.message import comparable
from tmux_agents.core.screens.dialog_reading import DialogReading
from tmux_agents.core.screens.excerpt import Excerpt
from tmux_agents.core.screens.menu import without_margins
from tmux_agents.core.screens.rules import Choosing
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.showing import Showing, is_same_request
from tmux_agents.features.dialogs.keys import Input, PersonsKeys
from tmux_agents.watcher.guarded_input import until
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# Claude Code drops keys for the first quarter of a second of a dialog. Gemini takes an Enter that
# follows another key too closely for part of a paste.
_SETTLED, _BEFORE_ENTER = 0.5, 0.25
_EFFECT = 8.0
_ARROWS = {Choosing.LEFT_RIGHT: ("Left", "Right")}
_COMPARED = 20


def showing_of(agent: LiveAgent, dialog_id: str) -> Showing:
    showing = agent.dialog_history.showing
    if agent.gone or showing is None or showing.dialog.id != dialog_id:
        now = "no dialog" if agent.gone or showing is None else "another dialog"
        raise Failure("dialog_changed", f"{agent.name} shows {now} now, so it was not answered")
    return showing


class Answering:
    """One answer to one showing. The caller holds the agent's `acting` lock."""

    def __init__(
        self, watcher: Watcher, agent: LiveAgent, showing: Showing, client: str | None
    ) -> None:
        self._watcher, self._agent, self._showing = watcher, agent, showing
        self._keys = PersonsKeys(watcher, agent, client)
        self._first = showing.sighting.reading

    async def give(self, option: Option, text: str | None) -> None:
        await asyncio.sleep(min(self._showing.since + _SETTLED - time.time(), _SETTLED))
        menu, rules = self._first.menu, self._first.rules
        assert menu is not None
        if text is not None:
            await self._write(option, text)
            return
        if option.number == menu.added:
            await self._keys.send(Input(key=rules.deny_key or ""), self._check_showing)
        elif rules.keys is Choosing.NUMBER and not self._reading.typing:
            await self._press_number(option)
        else:
            await self._move_to(option)
            await self._keys.send(Input(key="Enter"), lambda: self._check_highlight(option))
        await self._confirm(self._showing.dialog.id)

    @property
    def _reading(self) -> DialogReading:
        showing = self._agent.dialog_history.showing
        return showing.sighting.reading if showing else DialogReading(self._first.rules)

    async def _press_number(self, option: Option) -> None:
        def check() -> None:
            self._check_showing()
            self._expect(not self._reading.typing)

        await self._keys.send(Input(typed=str(option.number)), check)

    async def _move_to(self, option: Option) -> None:
        """Move the highlight one step at a time, and see each step arrive."""
        back, forward = _ARROWS.get(self._first.rules.keys, ("Up", "Down"))
        for _ in self._first.options:
            self._check_showing()
            if (start := self._highlighted()) == option.number:
                return
            key = forward if start < option.number else back
            leaves_field = self._reading.typing
            await self._keys.send(Input(key=key), self._check_showing)
            await self._await(partial(self._has_left, start))
            await asyncio.sleep(_BEFORE_ENTER)
            if leaves_field:
                await self._follow_closed_field()
            if option.needs_text and self._is_at_empty_field(option):
                return

    async def _follow_closed_field(self) -> None:
        """A question's field can get another label when it closes, which changes the id."""
        await self._watcher.look(self._agent)
        showing, reading = self._agent.dialog_history.showing, self._reading
        if showing is None or showing.dialog.reason != "question" or not self._is_same_request():
            return
        before, now = ([o for o in r.options if not o.needs_text] for r in (self._first, reading))
        if (reading.question, now) == (self._first.question, before):
            self._showing = showing

    def _is_at_empty_field(self, option: Option) -> bool:
        """A field that opens under the highlight can redraw the dialog, which changes its id."""
        reading = self._reading
        is_same = self._is_same_request() and reading.question == self._first.question
        is_there = reading.typing and self._highlighted() == option.number
        return is_same and is_there and bool(reading.options)

    def _has_left(self, number: int) -> bool:
        return self._highlighted() != number

    def _highlighted(self) -> int:
        menu = self._reading.menu
        return menu.selected if menu else 0

    async def _write(self, option: Option, text: str) -> None:
        """Open the option's text field, paste the text, and submit it once it shows."""
        rules = self._first.rules
        if rules.types_text and re.search(r"[\n\t]", text):
            cause = "takes its answer as keys, where a line break or a tab would act"
            raise Failure("usage", f"{self._agent.name} {cause}; give the text on one line")
        if rules.text_key:
            await self._move_to(option)
            await self._keys.send(Input(key=rules.text_key), lambda: self._check_highlight(option))
        elif self._reading.typing or rules.keys is not Choosing.NUMBER:
            await self._move_to(option)
        else:
            await self._press_number(option)

        def is_open() -> bool:
            return self._reading.typing and self._highlighted() == option.number

        def check_field() -> None:
            self._expect(self._is_same_request() and is_open())

        await self._await_in_request(is_open)

        # Without a space, Enter would complete the last word, or turn a backslash into a new line.
        pasted = text + " " if re.search(r"[@$]\S*\Z|\\\Z", text) else text
        entered = Input(typed=text) if rules.types_text else Input(pasted=pasted)
        await self._keys.send(entered, check_field)
        empty = self._agent.capture.view.screen
        try:
            await self._await_in_request(lambda: self._shows(text, empty))
            await asyncio.sleep(_BEFORE_ENTER)
            await self._keys.send(
                Input(key="Enter"),
                lambda: self._expect(self._is_same_request() and self._shows(text, empty)),
            )
        except Failure as failure:
            raise Failure(failure.code, f"{failure}; the text is entered, but not sent") from None
        await self._confirm(self._agent.dialog.id if self._agent.dialog else "")

    def _shows(self, text: str, empty: str) -> bool:
        """Whether the field shows the end of the text, or the chip that stands for a long paste."""
        agent = self._agent
        screen = Screen(agent.capture.view.screen)
        shown = comparable(without_margins(self._first.rules, screen.text))
        chips = (agent.profile.send.chip,) if agent.profile and agent.profile.send.chip else ()
        is_there = comparable(text)[-_COMPARED:] in shown or Excerpt.whole(screen).first_of(chips)
        field = Excerpt.whole(screen).first_of(self._first.rules.typing)
        row = comparable(field.content.text) if field else ""
        ends_it = row and comparable(text).endswith(row)
        return bool(is_there or ends_it) and screen.text != Screen(empty).text

    async def _confirm(self, dialog_id: str) -> None:
        """Wait for the dialog to go. Its key is never pressed again, whatever happens."""
        agent, began = self._agent, time.time()

        def has_gone() -> bool:
            nonlocal dialog_id
            if agent.dialog is None or not self._is_same_request():
                return True
            resized_at = agent.screen_history.resized_at
            if began < resized_at and time.time() < resized_at + REDRAW:
                # Its text wraps anew, which gives it another id.
                dialog_id = agent.dialog.id
            return agent.dialog.id != dialog_id

        try:
            await self._await(has_gone)
        except Failure:
            agent.dialog_history.void()
            await self._watcher.look(agent)
            raise
        # Gemini draws an answered dialog once more, and that must get no second answer.
        await until(self._watcher, agent, self._has_come_to_rest, 4 * _SETTLED)

    def _has_come_to_rest(self) -> bool:
        showing = self._agent.dialog_history.showing
        return showing is None or time.time() >= showing.since + _SETTLED

    async def _await(self, holds: Callable[[], bool]) -> None:
        if not await until(self._watcher, self._agent, holds, _EFFECT):
            cause = f"{self._agent.name} was sent the key, but shows no sign of it"
            raise Failure("blocked", f"{cause}; look at its pane before you answer again")

    async def _await_in_request(self, holds: Callable[[], bool]) -> None:
        """Wait for a key's effect, or for another request, which a half-drawn frame can seem."""
        await self._await(lambda: holds() or not self._is_same_request())
        await until(
            self._watcher, self._agent, lambda: holds() and self._is_same_request(), SETTLED
        )

    def _is_same_request(self) -> bool:
        showing = self._agent.dialog_history.showing
        return showing is not None and is_same_request(self._showing.sighting, showing.sighting)

    def _check_showing(self) -> None:
        showing_of(self._agent, self._showing.dialog.id)

    def _check_highlight(self, option: Option) -> None:
        self._check_showing()
        self._expect(self._highlighted() == option.number)

    def _expect(self, holds: bool) -> None:
        if self._agent.gone or not holds:
            name = self._agent.name
            raise Failure("dialog_changed", f"{name}'s dialog has changed, so it was not answered")
