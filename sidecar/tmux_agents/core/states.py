"""The words in which everything else speaks of an agent."""

from __future__ import annotations

from enum import Enum


class Word(str, Enum):
    """An enum that prints and serialises as its value."""

    def __str__(self) -> str:
        return str(self.value)


class State(Word):
    STARTING = "starting"
    IDLE = "idle"
    RUNNING = "running"
    BLOCKED = "blocked"
    COMPLETE = "complete"
    ERROR = "error"
    PAUSED = "paused"
    UNKNOWN = "unknown"
    EXITED = "exited"


class Source(Word):
    """Which evidence decided a state."""

    REPORT = "report"
    HOOK = "hook"
    FILE = "file"
    TITLE = "title"
    SCREEN = "screen"
    PROCESS = "process"


class Composer(Word):
    """The agent's input box."""

    EMPTY = "empty"
    DRAFT = "draft"
    ABSENT = "absent"


class Ending(Word):
    """How a turn ended."""

    FINISHED = "finished"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
