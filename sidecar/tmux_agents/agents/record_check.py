"""Notices that an agent's record has stopped agreeing with its screen."""

from __future__ import annotations

from dataclasses import replace

from tmux_agents.agents.records import PaneObservation, RecordFacts
from tmux_agents.core.conversation import Conversation
from tmux_agents.core.decide import SETTLED
from tmux_agents.core.states import State

LOST = "no record of its latest turn was found, so its state and replies come from the screen"


class RecordCheck:
    """Compares one agent's record with its screen.

    Once the screen shows a turn that the record lacks, the record is `awaited`, and its reader
    looks for it elsewhere. If it has not caught up after two seconds, it is `lost` until it does.
    """

    def __init__(self) -> None:
        self._lacking_since: float | None = None
        self._resting_turn: str | None = None
        self._is_running = False
        # A record that has not grown since this time lacks the last turn that the screen ran.
        self._due = 0.0

    @property
    def is_lacking(self) -> bool:
        return self._lacking_since is not None

    def checked(
        self, facts: RecordFacts, sight: PaneObservation, grew_at: float, due: float | None = None
    ) -> RecordFacts:
        """Return the facts, without anything that a lost record would get wrong.

        An agent that says when it was last prompted gives that time as `due`.
        """
        reading = sight.reading
        self._note_turn(sight)
        is_current = facts.record is not None and grew_at >= (self._due if due is None else due)
        if is_current or (reading.ready and not reading.last_turn):
            self._lacking_since = None
        elif reading.ending and self._lacking_since is None:
            self._lacking_since = sight.now
        if self._lacking_since is None:
            return facts
        if 0 <= sight.now - self._lacking_since < SETTLED:
            return replace(facts, awaited=True)
        # The model and the permissions still hold.
        conversation = Conversation(noted=replace(facts.conversation.noted, context=None))
        return replace(
            facts, conversation=conversation, record=None, resumed=False, lost=True, warning=LOST
        )

    def _note_turn(self, sight: PaneObservation) -> None:
        reading = sight.reading
        if reading.state is State.RUNNING:
            # A spinner with no new prompt above it may only mean that MCP servers are starting.
            if not self._is_running and self._resting_turn not in (None, reading.last_turn):
                self._is_running, self._due = True, sight.now - SETTLED
        elif reading.takes_keys and (reading.ending or not reading.last_turn):
            self._is_running, self._resting_turn = False, reading.last_turn
