"""The result of one of the doctor's checks."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.states import Word


class Level(Word):
    OK = "ok"
    # A warning means that the plugin probably still works.
    WARNING = "warning"
    PROBLEM = "problem"


@dataclass(frozen=True)
class Finding:
    check: str
    level: Level
    summary: str
    remedy: str | None = None
