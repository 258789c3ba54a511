"""The interface for reading an agent's own files, and accessors that tolerate odd JSON."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from typing import Protocol

from tmux_agents.core.conversation import Conversation, Entry, ToolCall
from tmux_agents.core.evidence import Status
from tmux_agents.core.hook_reports import Tie
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.host.json_lines import JsonLines, Record

_SUBJECTS = (
    "command",
    "file_path",
    "filePath",
    "pattern",
    "path",
    "url",
    "query",
    "description",
    "target",
)
_SHELL_TOOLS = ("Bash", "bash", "run_shell_command")
# No real count or time is larger, and a larger value could overflow a float or a date.
_LARGEST = 1 << 48

Translate = Callable[[Record], Iterable[Entry]]


@dataclass(frozen=True)
class ProcessStart:
    """Describes how an agent's process was started."""

    pid: int
    born: int
    started: float
    arguments: tuple[str, ...]
    cwd: str | None


@dataclass(frozen=True)
class PaneObservation:
    """Holds what the pane has shown, which is used to tell which record belongs to it."""

    view: View
    reading: Reading
    # The spans of time in which its screen was changing, as far back as we watched.
    activity: Sequence[tuple[float, float]]
    now: float
    # The pane was just resized, so the screen may lack what it showed before.
    redrawing: bool = False
    # The conversation that a hook last reported as open.
    tie: Tie | None = None


@dataclass(frozen=True)
class RecordFacts:
    status: Status | None = None
    conversation: Conversation = field(default_factory=Conversation)
    conversation_id: str | None = None
    # The conversation's record, once it is certain which file that is.
    record: str | None = None
    cwd: str | None = None
    version: str | None = None
    subagents: int | None = None
    # Its turns run in a daemon that other panes share.
    shared: bool = False
    # The ids of its thread and its subagents' threads in that daemon.
    threads: tuple[str, ...] = ()
    # The files of its subagents, where it holds them open.
    relatives: tuple[str, ...] = ()
    # A change to one of these may change the facts.
    watched: tuple[str, ...] = ()
    # The record gets a prompt only once the model has answered, so the screen is the receipt.
    prompts_late: bool = False
    # More is on disk than was read.
    behind: bool = False
    # The agent may have a conversation, but nothing says which one.
    untied: bool = False
    # The agent is still loading the conversation that it resumes.
    loading: bool = False
    # All of its turns are from before this launch, and none is still running.
    resumed: bool = False
    # The screen shows a turn that the record lacks. It may yet catch up, or it has been given up.
    awaited: bool = False
    lost: bool = False
    # What the user should know about these facts, such as that the record is lost.
    warning: str | None = None


class Records(Protocol):
    def read(self, sight: PaneObservation) -> RecordFacts:
        """Read what is new, in a bounded time."""

    def translate(self, record: Record) -> Iterable[Entry]:
        """Translate one line of the file `RecordFacts.record` into conversation entries."""


class ConversationFile:
    """Keeps a conversation up to date with its file."""

    def __init__(self, path: str, translate: Translate, lines: type[JsonLines] = JsonLines) -> None:
        self.lines = lines(path)
        self.conversation = Conversation()
        self._translate = translate

    @property
    def record(self) -> str | None:
        """The file's path, unless the last `read` found it gone."""
        return None if self.lines.missing else self.lines.path

    def read(self) -> bool:
        """Read the file's new records, and return whether there were any."""
        records = self.lines.read()
        if self.lines.restarted:
            self.conversation = Conversation()
        for record in records:
            for entry in self._translate(record):
                self.conversation = self.conversation.after(entry)
        return bool(records)

    def move_to(self, path: str) -> bool:
        """Go on reading at another path, and return whether there were new records."""
        self.lines.path = path
        return self.read()

    def since(self, moment: float) -> Conversation:
        """Return the conversation, without its last turn if that is older than `moment`.

        This is why a resumed conversation starts idle.
        """
        turn = self.conversation.turn
        stale = turn is not None and turn.at < moment
        return replace(self.conversation, turn=None) if stale else self.conversation


def table_at(record: Record, *keys: str) -> Record:
    """Return a nested object, or an empty one, as records change shape between versions."""
    for key in keys:
        inner = record.get(key)
        record = inner if isinstance(inner, dict) else {}
    return record


def tables_at(record: Record, key: str) -> list[Record]:
    value = record.get(key)
    return [each for each in value if isinstance(each, dict)] if isinstance(value, list) else []


def tool_call(tool: str | None, arguments: Record, call_id: str | None) -> ToolCall:
    command = text_at(arguments, "command") if tool in _SHELL_TOOLS else None
    return ToolCall(tool or "tool", subject_of(arguments), call_id, command or "")


def subject_of(arguments: Record) -> str:
    """Return what a tool call is used on, such as its command or file path."""
    return next(filter(None, (text_at(arguments, key) for key in _SUBJECTS)), "")


def text_at(record: Record, key: str) -> str | None:
    value = record.get(key)
    return value if isinstance(value, str) else None


def number_at(record: Record, key: str) -> int:
    value = record.get(key)
    return value if type(value) is int and 0 < value < _LARGEST else 0


def moment_at(record: Record, key: str, per_second: int = 1) -> float:
    value = record.get(key)
    return value / per_second if isinstance(value, int | float) and 0 < value < _LARGEST else 0.0


def content_text(content: object) -> str:
    """Return a message's text, from a string or a list of blocks."""
    if not isinstance(content, list):
        return content if isinstance(content, str) else ""
    texts = (text_at(block, "text") for block in content if isinstance(block, dict))
    return "\n".join(text for text in texts if text is not None)


def time_of(record: Record) -> float:
    try:
        stamp = text_at(record, "timestamp") or ""
        return datetime.fromisoformat(stamp.replace("Z", "+00:00")).timestamp()
    except (ValueError, OverflowError):
        return 0.0
