"""What TOML cannot say about an agent: its files, its settings and its past conversations."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, Protocol

from tmux_agents.agents.ledger import Metering
from tmux_agents.agents.records import Launch, Records
from tmux_agents.core.conversation import Conversation, Noted
from tmux_agents.core.recipe import McpServer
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


class Adapter(Protocol):
    """`home` is always the agent's config folder."""

    # The variable that names that folder, and the folder under $HOME without it.
    home_variable: str
    default_home: str
    # Under a shared daemon, the variable that tells a command which thread runs it.
    thread_variable: str | None
    metering: Metering

    def records(self, launch: Launch, table: ProcessTable, home: str) -> Records: ...

    def flagged(self, arguments: Sequence[str]) -> Noted:
        """The model, effort and permissions that a launch line sets."""

    def configured(self, home: str, cwd: str | None) -> Noted:
        """Those that its own settings give otherwise."""

    def text_value(self, text: str) -> str:
        """A system prompt as its flag takes it."""

    def mcp_arguments(self, servers: Mapping[str, McpServer]) -> list[str]: ...

    def catalog(self, run: Callable[[Sequence[str]], str | None]) -> Catalog | None:
        """`run` calls the agent with these arguments, and gives its output if it succeeds."""

    def record_files(self, home: str, conversation: str = "*") -> Iterable[str]: ...

    def past(self, home: str, path: str) -> Past | None:
        """None for a file that is no conversation of a person's."""

    def holder(
        self, home: str, past: Past, table: ProcessTable
    ) -> Literal["agent", "daemon"] | None:
        """What has the conversation open."""

    def through_daemon(self, arguments: Sequence[str]) -> list[str]:
        """The arguments, less those that would keep it out of its shared daemon."""
