"""What an integration is made of: one piece for each file."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from tmux_agents.core.states import Word
from tmux_agents.features.integrations import json_text


class Part(Word):
    HOOKS = "hooks"
    MCP = "mcp"
    SKILL = "skill"


Parts = frozenset[Part]


@dataclass(frozen=True)
class InstalledParts:
    """What of ours a file holds, and the plugin's programs that it names."""

    parts: Parts = frozenset()
    programs: tuple[str, ...] = ()


class Piece(Protocol):
    """A missing file is an empty text. A ValueError says why a text cannot be edited."""

    @property
    def path(self) -> str: ...

    @property
    def offers(self) -> Parts: ...

    def find(self, text: str) -> InstalledParts: ...

    def added(self, text: str, parts: Parts) -> str: ...

    def removed(self, text: str, original: str | None) -> str | None:
        """None deletes the file. `original` is as we first found it: None if we made it."""


@dataclass(frozen=True)
class InstallSpec:
    """What this copy of the plugin has for one kind of agent."""

    kind: str
    events: Sequence[str]
    script: str
    server_name: str
    server: Sequence[str]
    # The seconds that a call to the server may take.
    patience: int


@dataclass(frozen=True)
class Obstacle:
    """Why the agent will not run hooks that are installed."""

    state: str
    summary: str
    remedy: str


@dataclass(frozen=True)
class Integration:
    pieces: Sequence[Piece]
    # A path that shows that the agent is in use, although its program is not on PATH.
    sign: str | None = None
    # Given a way to read files. It may raise ValueError or OSError.
    obstacle: Callable[[Callable[[str], str]], Obstacle | None] = lambda _: None
    # What to tell the user when a part is new.
    notes: Mapping[Part, str] = field(default_factory=dict)
    # What to tell the user when our hooks are gone.
    farewell: str | None = None
    # Set where nothing may be added without a yes: the reason to ask.
    consent: str | None = None
    # The first piece, where the others go in its folder: unless it is ours, that is another's.
    deed: Piece | None = None


def pruned(text: str, where: json_text.Where, original: str | None) -> str:
    """Without the containers along `where` that are now empty, and that we had added."""
    while where and not json_text.value_at(text, where):
        if json_text.value_at(original or "", where) is None:
            text = json_text.drop(text, where)
        where = where[:-1]
    return text
