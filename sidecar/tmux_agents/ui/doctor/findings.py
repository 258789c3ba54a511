"""What `doctor` has to say about one part of the set-up."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.states import Word


class Level(Word):
    OK = "ok"
    # It works, as far as is known.
    WARNING = "warning"
    PROBLEM = "problem"


@dataclass(frozen=True)
class Finding:
    check: str
    level: Level
    summary: str
    remedy: str | None = None
