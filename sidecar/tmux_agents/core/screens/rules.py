"""Types for a profile's `[screen]` table. `docs/profiles.md` describes the language."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import regex

from tmux_agents.core.screens.screen import Style
from tmux_agents.core.states import State, Word


class Region(Word):
    """A part of a view. Only the title and the screen always exist."""

    TITLE = "title"
    SCREEN = "screen"
    DIALOG = "dialog"
    COMPOSER = "composer"
    ABOVE = "above"
    BELOW = "below"
    LAST_ENTRY = "last_entry"
    TURN = "turn"


@dataclass(frozen=True)
class Pattern:
    """A regular expression. A group that is named after a style must be drawn in that style."""

    expression: regex.Pattern[str]
    styles: tuple[tuple[str, int], ...] = ()


# Alternatives: any one may match.
Patterns = tuple[Pattern, ...]


@dataclass(frozen=True)
class Rule:
    name: str
    state: State
    region: Region
    match: Patterns = ()
    unless: Patterns = ()
    title: Patterns = ()
    without: tuple[Region, ...] = ()
    reason: str | None = None
    # Whether an empty composer takes a message while this rule holds.
    ready: bool = False


@dataclass(frozen=True)
class ComposerRules:
    match: Patterns = ()
    margin: Patterns = ()
    placeholder: int = Style.FAINT.value
    shows_cursor: bool = False
    gap: int = 1
    other_view: Patterns = ()
    unnamed_view: Patterns = ()
    insert_mode: Patterns = ()
    empty: Patterns = ()
    notice: Patterns = ()
    countdown: Patterns = ()
    hint: Patterns = ()


@dataclass(frozen=True)
class DialogRules:
    match: Patterns = ()
    top: Patterns = ()


class Choosing(Word):
    """How an option is chosen: by its digit, or with arrow keys and then Enter."""

    NUMBER = "number"
    UP_DOWN = "up_down"
    LEFT_RIGHT = "left_right"


@dataclass(frozen=True)
class AnswerRules:
    """How to read and answer the dialogs of one reason."""

    menu: Patterns = ()
    top: Patterns = ()
    margin: Patterns = ()
    command: Patterns = ()
    summary: Patterns = ()
    cut: Patterns = ()
    allow: Patterns = ()
    allow_always: Patterns = ()
    deny: Patterns = ()
    free_text: Patterns = ()
    keys: Choosing = Choosing.UP_DOWN
    deny_key: str | None = None
    text_key: str | None = None
    types_text: bool = False
    typing: Patterns = ()


@dataclass(frozen=True)
class SidebarRules:
    match: Patterns = ()
    focused: Patterns = ()
    edge: Patterns = ()
    scrollbar: Patterns = ()
    # The number of columns between the border of a panel on the left and the conversation.
    gap: int = 1


@dataclass(frozen=True)
class SignatureRules:
    title: Patterns = ()
    match: Patterns = ()


@dataclass(frozen=True)
class PermissionRules:
    region: Region = Region.BELOW
    ask: Patterns = ()
    auto: Patterns = ()
    skip: Patterns = ()


@dataclass(frozen=True)
class TurnRules:
    fresh: Patterns = ()
    prompt: Patterns = ()
    reply: Patterns = ()
    aside: Patterns = ()
    finished: Patterns = ()
    interrupted: Patterns = ()
    failed: Patterns = ()
    refused: Patterns = ()
    retrying: Patterns = ()


@dataclass(frozen=True)
class ScreenRules:
    rules: tuple[Rule, ...] = ()
    composer: ComposerRules = ComposerRules()
    dialog: DialogRules = DialogRules()
    turn: TurnRules = TurnRules()
    sidebar: SidebarRules = SidebarRules()
    signature: SignatureRules = SignatureRules()
    permissions: PermissionRules = PermissionRules()
    # By a dialog's reason. One that is not here has no options, and the rest of its rules are
    # those under None.
    answers: Mapping[str | None, AnswerRules] = field(default_factory=dict)
    # The agent prints each turn under the last, so turns scroll into the pane's history.
    scrolls: bool = False
