"""Explains why an OpenCode whose theme has grey text gets no messages."""

from __future__ import annotations

from dataclasses import replace

from tmux_agents.agents.records import PaneObservation, RecordFacts
from tmux_agents.agents.tied import TiedRecords

# The screen rule for a composer in grey, with no dialog in sight.
_DIMMED = "dimmed"
_WARNING = (
    "its composer is grey, as it is behind a dialog, so nothing is typed into it; "
    "if its theme has grey text, choose another with /themes"
)


class RecordsWithThemeWarning(TiedRecords):
    def read(self, sight: PaneObservation) -> RecordFacts:
        facts = super().read(sight)
        return replace(facts, warning=_WARNING) if sight.reading.rule == _DIMMED else facts
