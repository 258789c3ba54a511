"""The messages that an agent hands back when we interrupt it."""

from __future__ import annotations

import time
from collections.abc import Sequence

from tmux_agents.core.message import comparable
from tmux_agents.core.states import Composer, Ending
from tmux_agents.features.messages.composer_text import (
    has_text_of,
    is_chip_of,
    is_end_of,
    is_text_of,
)
from tmux_agents.features.messages.delivery import Delivery
from tmux_agents.features.messages.take_out import await_draft, take_out
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher


class Interruption:
    """Made just before we interrupt an agent, to deal afterwards with the text that comes back."""

    def __init__(self, watcher: Watcher, agent: LiveAgent) -> None:
        self._watcher, self._agent = watcher, agent
        self._began = int(time.time())
        self._was_empty = agent.reading.composer is Composer.EMPTY
        self._draft_before = agent.reading.draft
        # If nobody has typed since it last rested, its queue holds no text of a person's.
        self._unattended = agent.last_key_at < int(agent.last_rest_at)
        self.withdrawn: list[Delivery] = []
        # Whether their text is left in the composer.
        self.stranded = False

    async def withdraw(self, latest: Delivery | None, queued: Sequence[Delivery]) -> None:
        """`latest` was delivered last, and `queued` were in the agent's own queue."""
        agent = self._agent
        current = latest if latest and _may_have_begun_the_turn(latest) else None
        if not (current or queued) or not await await_draft(self._watcher, agent):
            return
        for delivery in queued:
            delivery.read()
        self.withdrawn = self._returned(current, [d for d in queued if not d.receipt.trace.taken])
        if self.withdrawn:
            text = _joined(self.withdrawn)
            self.stranded = not await take_out(self._watcher, agent, text, self._holds_only_ours)
        for delivery in self.withdrawn:
            delivery.fail("withdrawn")

    def _returned(self, current: Delivery | None, queued: list[Delivery]) -> list[Delivery]:
        draft = self._agent.reading.draft
        if draft == self._draft_before:
            return []
        choices = [queued, [current, *queued], [current]] if current else [queued]
        for shows in (self._shows, self._shows_end_of):
            if found := next(filter(shows, choices), None):
                return found
        # It is mixed with a person's text. A returned prompt comes first.
        found = [delivery for delivery in queued if has_text_of(draft, delivery.typed)]
        is_first = current and comparable(draft).startswith(comparable(current.typed))
        return [current, *found] if current and is_first else found

    def _holds_only_ours(self) -> bool:
        # A tall draft hides its start.
        is_tall = self._unattended and self._shows_end_of(self.withdrawn)
        untouched = self._was_empty and self._agent.last_key_at <= self._began
        return untouched and (is_tall or self._shows(self.withdrawn))

    def _shows(self, deliveries: Sequence[Delivery]) -> bool:
        profile, draft = self._agent.profile, self._agent.reading.draft
        text = _joined(deliveries)
        if profile is None or not deliveries:
            return False
        # A chip does not show whose paste it is. Only the record can say that none came after ours.
        is_known = all(delivery.receipt.trace.received for delivery in deliveries)
        is_chip = (is_known or self._unattended) and is_chip_of(profile.send, draft, text)
        return is_chip or is_text_of(profile.send, draft, text)

    def _shows_end_of(self, deliveries: Sequence[Delivery]) -> bool:
        draft, text = self._agent.reading.draft, _joined(deliveries)
        # The first row must be ours too, but for the arrow that says that more lies above it.
        return is_end_of(draft, text) and has_text_of(text, draft.replace("↑", "", 1))


def _joined(deliveries: Sequence[Delivery]) -> str:
    """Join their texts as an agent does when it hands several back."""
    return "\n".join(delivery.typed for delivery in deliveries)


def _may_have_begun_the_turn(delivery: Delivery) -> bool:
    delivery.read()
    trace = delivery.receipt.trace
    is_over = trace.ended is not None and trace.ended.ending is not Ending.INTERRUPTED
    return not (delivery.message.command or trace.followed or trace.is_behind or is_over)
