"""The types that describe an integration. It has one piece for each file that it edits."""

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
    """The parts that are installed in a file, and the plugin's programs that the file names."""

    parts: Parts = frozenset()
    programs: tuple[str, ...] = ()


class Piece(Protocol):
    """Edits the text of one file.

    A missing file is passed as empty text. A ValueError says why a text cannot be edited.
    """

    @property
    def path(self) -> str: ...

    @property
    def offers(self) -> Parts: ...

    def find(self, text: str) -> InstalledParts: ...

    def added(self, text: str, parts: Parts) -> str: ...

    def removed(self, text: str, original: str | None) -> str | None:
        """Return the text without our parts, or None if the file should be deleted.

        `original` is the text before we first edited it, or None if we created the file.
        """


@dataclass(frozen=True)
class InstallSpec:
    """The hooks and MCP server that this copy of the plugin installs for one kind of agent."""

    kind: str
    events: Sequence[str]
    script: str
    server_name: str
    server: Sequence[str]
    # The seconds that a call to the server may take.
    tool_timeout: int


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
    usage_path: str | None = None
    # This is called with a function that reads files. It may raise ValueError or OSError.
    obstacle: Callable[[Callable[[str], str]], Obstacle | None] = lambda _: None
    # What to tell the user when a part is new.
    notes: Mapping[Part, str] = field(default_factory=dict)
    # What to tell the user when our hooks are gone.
    uninstall_note: str | None = None
    # If this is set, the user must agree before anything is added. It gives the reason.
    consent: str | None = None
    # The first piece, if the others go in its folder. Unless it is ours, they are not installed.
    folder_marker: Piece | None = None


def drop_empty_containers(text: str, where: json_text.Where, original: str | None) -> str:
    """Remove the containers along `where` that we added and that are now empty."""
    while where and not json_text.value_at(text, where):
        if json_text.value_at(original or "", where) is None:
            text = json_text.drop(text, where)
        where = where[:-1]
    return text
