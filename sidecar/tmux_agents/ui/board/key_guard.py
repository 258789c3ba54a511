"""Decides whether a key was meant for what the board shows. It reads no clock."""

from __future__ import annotations

import math
from collections.abc import Hashable, Iterable
from enum import Enum, auto
from typing import NamedTuple

# A person needs this many seconds to notice that the view has changed.
SETTLE = 0.5
# A key that is held down first repeats within this many seconds. The longest default is 0.66.
FIRST_REPEAT = 0.75

TOO_SOON = "the view had just changed"
REPEATED = "it came too fast, or was held down"
IN_A_BURST = "it came together with other keys"
STILL_TYPING = "it came in the middle of typing"


class Subject(NamedTuple):
    """What a key would act on."""

    agent: str | None = None
    dialog: str | None = None
    # Anything else that changes what a key or a click means, such as the open page.
    context: Hashable = None


class Press(NamedTuple):
    key: str
    # It was pressed at some time between these two.
    earliest: float
    latest: float
    alone: bool = True


class Care(Enum):
    """What must hold for a key to count."""

    NONE = auto()
    # It was pressed by itself, after its subject was drawn.
    DRAWN = auto()
    # As well as that, its subject had been drawn for `SETTLE`, and it is no repeat.
    SETTLED = auto()
    # Its subject had been drawn for `SETTLE`. The text that it asks for may follow it at once.
    BEFORE_TEXT = auto()


class KeyGuard:
    def __init__(self) -> None:
        self._drawn: Subject | None = None
        self._drawn_at = self._agent_drawn_at = self._settled_at = math.inf
        # The last key that needed care, until when it may be repeating, and what it counted for.
        self._last_key, self._repeats_until = "", -math.inf
        self._counted_for: Subject | None = None
        # Until this time, a character is the next letter of a sentence that began to be ignored.
        self._typing_until = -math.inf
        # When each thing that can be clicked was first drawn in its present place.
        self._buttons: dict[Hashable, float] = {}

    @property
    def deadlines(self) -> set[float]:
        """The times that a key must be known to have come after."""
        buttons = (drawn_at + SETTLE for drawn_at in self._buttons.values())
        times = (self._drawn_at, self._settled_at, self._repeats_until, self._typing_until)
        return {*times, *buttons}

    def note_drawn(self, subject: Subject, now: float) -> None:
        if self._drawn is None or subject.agent != self._drawn.agent:
            self._agent_drawn_at = now
        if subject != self._drawn:
            self._drawn, self._drawn_at, self._settled_at = subject, now, now + SETTLE

    def note_buttons(self, buttons: Iterable[Hashable], now: float) -> None:
        self._buttons = {button: self._buttons.get(button, now) for button in buttons}

    def forget(self) -> None:
        """Count nothing as drawn, because another program has had the screen."""
        self._drawn = None

    def unsettle(self, now: float) -> None:
        """Start the wait again, because the user does not seem to be looking at the board."""
        self._settled_at = max(self._settled_at, now + SETTLE)

    def note_ignored(self, press: Press) -> None:
        """Take a key that did nothing for the start of a sentence that is meant for an agent."""
        self.unsettle(press.latest)
        self._typing_until = press.latest + SETTLE

    def note_character(self, press: Press) -> None:
        """Let a sentence go on, even if this character of it does something harmless."""
        if self.is_typing(press.earliest):
            self._typing_until = press.latest + SETTLE

    def end_typing(self) -> None:
        self._typing_until = -math.inf

    def is_typing(self, now: float) -> bool:
        return now < self._typing_until

    def saw_agent(self, press: Press, agent: str) -> bool:
        """Return whether this agent was the chosen one on the screen when the key was pressed."""
        is_drawn = self._drawn is not None and self._drawn.agent == agent
        return is_drawn and press.earliest >= self._agent_drawn_at

    def cares_met(self, subject: Subject, now: float) -> set[Care]:
        """Return the kinds of care with which a key that is pressed from now on would count."""
        if self.is_ready(subject, now):
            return set(Care)
        is_drawn = subject == self._drawn and now >= self._drawn_at
        return {Care.NONE, Care.DRAWN} if is_drawn else {Care.NONE}

    def is_ready(self, subject: Subject, now: float) -> bool:
        """Return whether any key that is pressed from now on would count for `subject`."""
        may_repeat = now < self._repeats_until and subject != self._counted_for
        is_settled = subject == self._drawn and now >= self._settled_at
        return is_settled and not may_repeat and not self.is_typing(now)

    def judge(
        self, press: Press, subject: Subject, care: Care, button: Hashable = None
    ) -> str | None:
        """Return why a key, or a click on `button`, does not count for `subject`, or None."""
        if button is not None and press.earliest < self._buttons.get(button, math.inf) + SETTLE:
            # The second half of a double click lands on whatever the first has put there.
            self.unsettle(press.latest)
            return TOO_SOON
        if care is Care.NONE:
            return None
        if care is Care.BEFORE_TEXT:
            was_seen = subject == self._drawn and press.earliest >= self._drawn_at + SETTLE
            return None if was_seen else TOO_SOON
        may_repeat = press.key == self._last_key and press.earliest < self._repeats_until
        refusal = None
        if subject != self._drawn or press.earliest < self._drawn_at:
            refusal = TOO_SOON
        elif not press.alone:
            refusal = IN_A_BURST
        elif care is Care.SETTLED and press.earliest < self._settled_at:
            refusal = TOO_SOON
        elif care is Care.SETTLED and may_repeat and subject != self._counted_for:
            refusal = REPEATED
        self._last_key, self._counted_for = press.key, None if refusal else subject
        self._repeats_until = press.latest + (SETTLE if may_repeat else FIRST_REPEAT)
        if refusal:
            self.unsettle(press.latest)
        return refusal
