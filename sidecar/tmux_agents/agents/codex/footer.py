"""Reads the directory from the status line under Codex's composer."""

from __future__ import annotations

import os
import re

from tmux_agents.agents.records import PaneObservation
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.text import width

# The model, the directory, and perhaps more. The command center may stand to the left.
_STATUS_LINE = re.compile(r"(?:^|│ )  \S[^·]* · (?P<path>[~/].*?)(?P<more> · | {2,}|$)")
_FOOTER_ROWS = 2


def directory_shown(sight: PaneObservation) -> str | None:
    """Return the directory, or None if the line is covered, cut short or set to leave it out."""
    row = sight.reading.composer_row
    if row is None or not sight.reading.takes_keys:
        return None
    lines = Screen(sight.view.screen).text.split("\n")
    # The composer's rules are as wide as the pane. What is left of a cut path may exist, too.
    columns = max(map(len, lines))
    for line in lines[row + 1 :][-_FOOTER_ROWS:]:
        found = _STATUS_LINE.search(line)
        if found and (found["more"] or width(line) < columns - 2):
            path = os.path.expanduser(found["path"])
            return os.path.realpath(path) if os.path.isdir(path) else None
    return None
