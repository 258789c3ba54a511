"""The input and output of screen classification: a view of a pane, and its reading."""

from __future__ import annotations

from dataclasses import dataclass, field

from tmux_agents.core.states import Composer, Ending, Source, State


@dataclass(frozen=True)
class View:
    """A pane as a person sees it. `screen` is what `capture-pane -e -p` prints."""

    screen: str
    title: str = ""
    cursor: tuple[int, int] | None = None
    cursor_visible: bool | None = None


@dataclass(frozen=True)
class Reading:
    """Holds what a view shows.

    `state` is never `complete` or `exited`, since a screen cannot tell.
    """

    state: State = State.UNKNOWN
    reason: str | None = None
    source: Source = Source.SCREEN
    rule: str | None = None
    composer: Composer = Composer.ABSENT
    # A message pasted now would start a turn, and touch nothing else.
    ready: bool = False
    # Keys go to the composer, whatever it holds and whether or not a turn runs.
    takes_keys: bool = False
    # The screen row (from 0) of the composer's first line, and the text typed there.
    composer_row: int | None = None
    draft: str = ""
    # The composer is in vim's insert mode, where Escape only leaves that mode.
    inserting: bool = False
    # The agent says that it will continue by itself, once its usage limit has reset.
    counts_down: bool = False
    # `ask`, `auto` or `skip`, if the screen says which it is.
    permissions: str | None = field(default=None, compare=False)
    # How the last turn above the composer ended; None where none shows, or it has not ended.
    ending: Ending | None = None
    # A fingerprint of the last turn, or empty. The pane's size and drafts do not change it.
    last_turn: str = ""
    # The agent's words, if it turned down the last input. `ending` is then `interrupted`.
    refusal: str | None = None
    # The text of the error that ended the last turn, or `retrying 6/10` during a turn.
    detail: str | None = field(default=None, compare=False)
    # The screen row where that turn ends.
    turn_row: int = field(default=0, compare=False)
    # Nothing is drawn, and no rule matched.
    blank: bool = False
    # The pane shows a subagent or a side thread, which would get anything that is typed.
    other_view: bool = False
    # The label that would say so is cut off.
    unnamed_view: bool = False
