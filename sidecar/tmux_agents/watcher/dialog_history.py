"""The dialog that one agent shows, from look to look."""

from __future__ import annotations

import os
from dataclasses import replace

from tmux_agents.agents.records import RecordFacts
from tmux_agents.core.decide import REDRAW
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.screens.dialog_reading import read_dialog
from tmux_agents.core.screens.rules import ScreenRules
from tmux_agents.core.showing import Showing, Sighting, follow
from tmux_agents.core.states import State
from tmux_agents.watcher.screen_history import ScreenHistory


class DialogHistory:
    """Ids are random and are not stored, so a restart of the sidecar voids them all."""

    def __init__(self) -> None:
        self.showing: Showing | None = None
        self._read_from: object = None

    def see(
        self,
        rules: ScreenRules,
        screen: ScreenHistory,
        verdict: Verdict,
        facts: RecordFacts,
        now: float,
        *,
        subagents: bool,
        key_at: int,
    ) -> None:
        """Follow the dialog of an agent that is blocked."""
        # A hook or a status file can tell of a dialog that the screen does not show.
        reason = verdict.reason if screen.reading.state is State.BLOCKED else None
        # A blinking title brings a look every second, and changes nothing here.
        view, size = replace(screen.capture.view, title=""), screen.capture.size
        if self.showing and self._read_from == (rules, reason, view, size):
            reading = self.showing.sighting.reading
        else:
            reading = read_dialog(rules, reason, view, int(size.partition("x")[0] or 0))
        self._read_from = (rules, reason, view, size)
        status = facts.status
        if status and status.state is not State.BLOCKED and 0 <= now - status.at < REDRAW:
            # It has been answered, and the screen is a frame behind the status file.
            reading, self._read_from = replace(reading, menu=None), None
        sighting = Sighting(
            reason=verdict.reason or "dialog",
            reading=reading,
            status_at=status.at if status else None,
            calls=facts.conversation.open_calls,
            subagents=subagents,
            key_at=key_at,
        )
        self.showing = follow(self.showing, sighting, now, os.urandom(6).hex())

    def void(self) -> None:
        """End the showing. If a dialog is there at the next look, it gets another id."""
        self.showing = None
