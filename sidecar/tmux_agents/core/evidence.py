"""Everything that is known of an agent at one moment, and what is concluded from it."""

from __future__ import annotations

from dataclasses import dataclass, field

from tmux_agents.core.screens.reading import Reading
from tmux_agents.core.states import Ending, Source, State


@dataclass(frozen=True)
class Status:
    """What a running agent says of itself: `idle`, `running` or `blocked`."""

    state: State
    at: float
    reason: str | None = None
    background: bool = False


@dataclass(frozen=True)
class Turn:
    """The newest turn in the agent's record. `at` is its start, or its end once it has one."""

    at: float
    ending: Ending | None = None
    reason: str | None = None
    # The record would look the same had the turn failed; only the screen can tell.
    doubtful: bool = False
    source: Source = Source.FILE


@dataclass(frozen=True)
class Report:
    """A state that another tool has claimed."""

    state: State
    at: float

    @staticmethod
    def state_of(word: str) -> State | None:
        """None for a word that is no state. `exited` ends a report."""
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
    # A record is tied to the pane, so a turn that it lacks has not happened.
    recorded: bool = False
    loading: bool = False
    # The record's turns are all from before this launch, and none of them goes on.
    resumed: bool = False
    status: Status | None = None
    turn: Turn | None = None
    # What its hooks last said. There, an open turn with a reason is one that asks.
    heard: Turn | None = None
    subagents: int = 0
    report: Report | None = None


@dataclass(frozen=True)
class Verdict:
    state: State
    source: Source
    reason: str | None = None
    since: float = 0.0
    background: bool = False
    # Names the last turn that ended, so that each is announced once.
    turn: str = ""
    # When a person last cut a turn short, if no turn has begun since.
    interrupted_at: float | None = None
    # The screen's last turn when the agent was last at rest; None until it first is.
    resting_screen: str | None = None
    # When the conversation was last cleared or changed. Earlier turns are no news.
    cleared_at: float = 0.0
    # A prompt waits in the agent's own queue.
    queued: bool = field(default=False, compare=False)
    why: str = field(default="", compare=False)
    # The evidence is in flux: look again after this many seconds.
    recheck: float | None = field(default=None, compare=False)
