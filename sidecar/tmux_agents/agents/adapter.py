"""The base class for per-agent code that reads its files, settings and past conversations."""

from __future__ import annotations

import contextlib
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

from tmux_agents.agents.records import ProcessStart, Records, Translate
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.conversation import Conversation, RunDetails
from tmux_agents.core.recipe import McpServer
from tmux_agents.host.json_lines import JsonLines
from tmux_agents.host.processes import ProcessTable

if TYPE_CHECKING:
    from tmux_agents.agents.metering import Metering
    from tmux_agents.agents.speech import Speech


@dataclass(frozen=True)
class PastConversation:
    """Describes a past conversation that was found on disk."""

    id: str
    path: str
    cwd: str | None
    conversation: Conversation
    # `cwd` is where it began. A record may also say where its last turn was, and where it went.
    last_cwd: str | None = None
    moved_to: str | None = None
    # A script ran it, so it is not offered among the recent ones. Its id still resumes it.
    is_scripted: bool = False


@dataclass(frozen=True)
class Catalog:
    """An agent's models and the efforts of each, with the default model first."""

    efforts: Mapping[str, Sequence[str]]
    # False if the list may lack models that the account offers.
    complete: bool


@dataclass(frozen=True)
class LaunchExtras:
    """Extra launch arguments and variables that give an agent our tools and report its files."""

    arguments: Sequence[str] = ()
    variables: Mapping[str, str] = field(default_factory=dict)
    with_tools: bool = False


@dataclass(frozen=True)
class Setup:
    """Everything that decides which settings one run of an agent has."""

    home: str
    cwd: str | None = None
    arguments: Sequence[str] = ()
    environment: Mapping[str, str] = field(default_factory=dict)


class Adapter(ABC):
    """The code for one kind of agent. `home` is always the agent's config folder."""

    # The variable that names the config folder, and the default folder under $HOME.
    home_variable: str
    default_home: str
    # If its records can say how much of a plan's allowance is used, what each such line contains.
    # It then has a `translator`.
    quota_needle: bytes | None = None
    # Under a shared daemon, the variable that tells a command which thread runs it.
    thread_variable: str | None = None
    # What a conversation's id looks like.
    id_form = r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}"
    # The class that reads a record, given its path, an offset and needles.
    lines: type[JsonLines] = JsonLines
    # How many seconds a running agent takes to follow a change to its `control_files`. None if
    # it does not follow them by itself.
    reload_seconds: float | None = None

    @abstractmethod
    def records(self, launch: ProcessStart, table: ProcessTable, home: str) -> Records: ...

    @abstractmethod
    def past(self, home: str, path: str) -> PastConversation | None:
        """Read a past conversation, or return None if the file holds none, or a subagent's."""

    @abstractmethod
    def speech(self) -> Speech:
        """Load the code that tells what was said from the rest of a record."""

    @property
    def metering(self) -> Metering | None:
        """None if the records have no token counts. Most commands need none, so it loads late."""
        return None

    def record_files(self, home: str, conversation: str = "*") -> Iterable[str]:
        return ()

    def conversations(self, home: str, conversation: str = "*") -> Iterator[tuple[float, str]]:
        """Yield the modification time and the path of each of the agent's records."""
        for path in self.record_files(home, conversation):
            with contextlib.suppress(OSError):
                # Opening a named pipe would wait for ever.
                if stat.S_ISREG((found := os.stat(path)).st_mode):
                    yield found.st_mtime, path

    def translator(self, path: str) -> Translate:
        """Return what translates this record's lines, from any line to the end."""
        return lambda record: ()

    def holder(
        self, home: str, past: PastConversation, table: ProcessTable
    ) -> Literal["agent", "daemon"] | None:
        """Return whether an agent or a daemon has the conversation open, or None."""
        return None

    def prune(self, home: str, table: ProcessTable, now: float) -> None:
        """Delete old files that we wrote. The agent's own files are never deleted."""
        return

    def flagged(self, arguments: Sequence[str]) -> RunDetails:
        """Return the model, effort and permissions that a launch line sets."""
        return RunDetails()

    def configured(self, setup: Setup) -> RunDetails:
        """Return the model, effort and permissions that the agent's own settings give."""
        return RunDetails()

    def account(self, setup: Setup) -> Sequence[object]:
        """Return what, besides the config folder, decides whose allowance this run uses."""
        return ()

    def control_files(self, setup: Setup) -> Sequence[str]:
        """Return the files that `controls` reads, whether or not they exist."""
        return ()

    def controls(self, setup: Setup, usual: Controls) -> Controls:
        """Return the profile's keys, `usual`, as the agent's own settings change them.

        This is called again whenever one of the `control_files` has changed.
        """
        return usual

    def program(self, command: Sequence[str]) -> list[str]:
        """Return the command that the pane runs, given the agent's own command."""
        return list(command)

    def text_value(self, text: str) -> str:
        """Encode a system prompt in the form that the agent's flag takes."""
        return text

    def additions(
        self, servers: Mapping[str, McpServer], environment: Mapping[str, str]
    ) -> LaunchExtras:
        return LaunchExtras()

    def allowed(
        self, tools: Sequence[str], servers: Mapping[str, McpServer]
    ) -> tuple[Sequence[str], Sequence[str]]:
        """Return the values for the agent's tools flag, and warnings about tools it hides."""
        return tools, ()

    def catalog(self, run: Callable[[Sequence[str]], str | None]) -> Catalog | None:
        """Ask the agent for its models and efforts.

        `run` calls the agent with the given arguments, and returns its output if it succeeds.
        """
        return None

    def through_daemon(self, arguments: Sequence[str]) -> list[str]:
        """Remove the arguments that would keep the agent from using its shared daemon."""
        return list(arguments)
