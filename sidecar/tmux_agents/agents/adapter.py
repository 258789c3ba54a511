"""What TOML cannot say about an agent: its files, its settings and its past conversations."""

from __future__ import annotations

import contextlib
import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from tmux_agents.agents.records import Launch, Records
from tmux_agents.agents.token_counter import Metering
from tmux_agents.core.conversation import Conversation, RunDetails
from tmux_agents.core.recipe import McpServer
from tmux_agents.host.json_lines import JsonLines
from tmux_agents.host.processes import ProcessTable


@dataclass(frozen=True)
class Past:
    """A conversation on disk."""

    id: str
    path: str
    cwd: str | None
    conversation: Conversation


@dataclass(frozen=True)
class Catalog:
    """An agent's models with their efforts, its default first."""

    efforts: Mapping[str, Sequence[str]]
    # False for a list that may lack what the account offers.
    complete: bool


@dataclass(frozen=True)
class Additions:
    """What a launch gains, so that the agent has our tools and tells us of its files."""

    arguments: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    with_tools: bool = False


class Adapter(ABC):
    """`home` is always the agent's config folder."""

    # The variable that names that folder, and the folder under $HOME without it.
    home_variable: str
    default_home: str
    # None where its records count no tokens.
    metering: Metering | None = None
    # Under a shared daemon, the variable that tells a command which thread runs it.
    thread_variable: str | None = None
    # What a conversation's id looks like.
    id_form = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    # False where the records are ours, so that the agent has conversations that they lack.
    reads_own_files = True
    # Reads a record, from its path, an offset and needles.
    lines: type[JsonLines] = JsonLines

    @abstractmethod
    def records(self, launch: Launch, table: ProcessTable, home: str) -> Records: ...

    @abstractmethod
    def past(self, home: str, path: str) -> Past | None:
        """None for a file that is no conversation of a person's."""

    def record_files(self, home: str, conversation: str = "*") -> Iterable[str]:
        return ()

    def conversations(self, home: str, conversation: str = "*") -> Iterator[tuple[float, str]]:
        """The paths of its records, each after the time of its last change."""
        for path in self.record_files(home, conversation):
            with contextlib.suppress(OSError):
                yield os.stat(path).st_mtime, path

    def holder(
        self, home: str, past: Past, table: ProcessTable
    ) -> Literal["agent", "daemon"] | None:
        """What has the conversation open."""
        return None

    def prune(self, home: str, table: ProcessTable, now: float) -> None:
        """Delete the old ones among the files that are ours, and not the agent's own."""
        return

    def flagged(self, arguments: Sequence[str]) -> RunDetails:
        """The model, effort and permissions that a launch line sets."""
        return RunDetails()

    def configured(self, home: str, cwd: str | None) -> RunDetails:
        """Those that its own settings give otherwise."""
        return RunDetails()

    def program(self, command: Sequence[str]) -> list[str]:
        """What the pane runs, given the agent's own command."""
        return list(command)

    def text_value(self, text: str) -> str:
        """A system prompt as its flag takes it."""
        return text

    def additions(
        self, servers: Mapping[str, McpServer], environment: Mapping[str, str]
    ) -> Additions:
        return Additions()

    def allowed(
        self, tools: Sequence[str], servers: Mapping[str, McpServer]
    ) -> tuple[Sequence[str], Sequence[str]]:
        """A role's tools as its flag must list them, and warnings of what that shuts out."""
        return tools, ()

    def catalog(self, run: Callable[[Sequence[str]], str | None]) -> Catalog | None:
        """`run` calls the agent with these arguments, and gives its output if it succeeds."""
        return None

    def through_daemon(self, arguments: Sequence[str]) -> list[str]:
        """The arguments, less those that would keep it out of its shared daemon."""
        return list(arguments)
