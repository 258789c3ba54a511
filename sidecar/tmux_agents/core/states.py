"""The enums that describe an agent's state, shared by all of the other code."""

from __future__ import annotations

from enum import Enum

# The reason of an `error` whose plan has no allowance left, and of a message that waits for more.
USAGE_LIMIT = "usage_limit"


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
    """Names the kind of evidence that decided a state."""

    REPORT = "report"
    HOOK = "hook"
    FILE = "file"
    TITLE = "title"
    SCREEN = "screen"
    PROCESS = "process"


class Composer(Word):
    """Says whether the agent's input box is empty, holds a draft or is not on the screen."""

    EMPTY = "empty"
    DRAFT = "draft"
    ABSENT = "absent"


class Ending(Word):
    """Says how a turn ended."""

    FINISHED = "finished"
    INTERRUPTED = "interrupted"
    FAILED = "failed"
