"""The input and output of `decide`: the evidence about an agent, and the verdict on it."""

from __future__ import annotations

from dataclasses import dataclass, field

from tmux_agents.core.screens.reading import Reading
from tmux_agents.core.states import Ending, Source, State


@dataclass(frozen=True)
class Status:
    """The state in an agent's own status file: `idle`, `running` or `blocked`."""

    state: State
    at: float
    reason: str | None = None
    background: bool = False
    # When the last prompt was submitted, or 0 if this conversation has had none.
    prompted_at: float = 0.0


@dataclass(frozen=True)
class Turn:
    """The newest turn in the agent's record. `at` is its start, or its end once it has one."""

    at: float
    ending: Ending | None = None
    reason: str | None = None
    # The record would look the same had the turn failed; only the screen can tell.
    doubtful: bool = False
    source: Source = Source.FILE
    # The text of the error that it failed with.
    error: str | None = None


@dataclass(frozen=True)
class Report:
    """A state that another tool has reported."""

    state: State
    at: float

    @staticmethod
    def state_of(word: str) -> State | None:
        """Parse a reported state, or return None for an unknown word. `exited` ends a report."""
        word = word.strip().lower()
        try:
            return State({"waiting": "blocked", "clear": "exited"}.get(word, word))
        except ValueError:
            return None


@dataclass(frozen=True)
class Evidence:
    started: float
    suspended: bool = False
    # None where no profile says how to read this program's screen.
    reading: Reading | None = None
    # When the screen last changed at all, and when its state last did.
    changed_at: float = 0.0
    reading_since: float = 0.0
    resized_at: float = 0.0
    # The pane's record is known, so a turn that is not in the record has not happened.
    recorded: bool = False
    # The screen shows a turn that the record lacks. It may yet catch up, or it has been given up.
    record_awaited: bool = False
    record_lost: bool = False
    loading: bool = False
    # All of the record's turns are from before this launch, and none is still running.
    resumed: bool = False
    status: Status | None = None
    turn: Turn | None = None
    # The turn according to the last hook event. If it is open and has a reason, it awaits an
    # answer.
    heard: Turn | None = None
    subagents: int = 0
    report: Report | None = None
    # Whether it is waiting for another agent through us, and when it last stopped doing so.
    waiting: bool = False
    waited_at: float = 0.0


@dataclass(frozen=True)
class Verdict:
    state: State
    source: Source
    reason: str | None = None
    since: float = 0.0
    background: bool = False
    # Identifies the last turn that ended, so that each turn is announced once.
    turn: str = ""
    # When a person last cut a turn short, if no turn has begun since.
    interrupted_at: float | None = None
    # When that turn was first seen to have failed. Unlike `since`, a dialog does not move it.
    failed_at: float = 0.0
    # The screen's last turn when the agent was last at rest; None until it first is.
    resting_screen: str | None = None
    # When the conversation was last cleared or changed. Earlier turns are ignored.
    cleared_at: float = 0.0
    # A prompt waits in the agent's own queue.
    queued: bool = field(default=False, compare=False)
    why: str = field(default="", compare=False)
    # The evidence is in flux: look again after this many seconds.
    recheck: float | None = field(default=None, compare=False)
