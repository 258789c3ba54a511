"""Reads a Cline conversation: `ID/ID.json` describes it, and `ID/ID.messages.json` holds it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Sequence

from tmux_agents.agents.api_errors import failure_reason
from tmux_agents.agents.records import (
    content_text,
    moment_at,
    number_at,
    subject_of,
    table_at,
    tables_at,
    text_at,
)
from tmux_agents.core.conversation import (
    Began,
    Ended,
    Entry,
    Prompt,
    RunDetails,
    ToolCall,
    ToolResult,
)
from tmux_agents.core.states import Ending
from tmux_agents.host.json_lines import SLICE, JsonLines, Record, parse

SUFFIX = ".messages.json"
_LARGEST_FILE = 32 << 20
_TYPED = re.compile(
    r"<user_(input|command)\b[^>]*>(?:\s*<mode_notice>.*?</mode_notice>\s*)?(?P<text>.*)</user_\1>",
    re.DOTALL,
)


def sessions_folder(home: str) -> str:
    return os.path.join(home, "data", "sessions")


def messages_path(folder: str, name: str) -> str:
    return os.path.join(folder, name, name + SUFFIX)


def manifest_path(path: str) -> str:
    """Name the file that describes a conversation. Its subagents' messages lie in its folder."""
    folder = os.path.dirname(path)
    return os.path.join(folder, f"{os.path.basename(folder)}.json")


def is_subagents(path: str) -> bool:
    return os.path.basename(path) != os.path.basename(os.path.dirname(path)) + SUFFIX


def read_object(path: str) -> Record | None:
    """Return None if the file is missing, too large or only half written."""
    try:
        if not os.path.isfile(path) or os.path.getsize(path) > _LARGEST_FILE:
            return None
        with open(path, "rb") as file:
            return parse(file.read())
    except OSError:
        return None


def manifest_of(path: str) -> Record:
    return read_object(manifest_path(path)) or {}


def all_messages(path: str) -> list[Record]:
    if (whole := read_object(path)) is None or not isinstance(whole.get("messages"), list):
        raise OSError(f"cannot read {path}")
    return tables_at(whole, "messages")


class Messages(JsonLines):
    """Returns each message once, from a file that Cline writes anew after every model call."""

    def __init__(self, path: str, offset: int | None = None, needles: Sequence[bytes] = ()) -> None:
        super().__init__(path, offset, needles)
        self._version: tuple[int, int] | None = None
        self._count = 0
        self._last_id: object = None

    def read(self, at_most: int = SLICE) -> list[Record]:
        self.restarted = False
        try:
            found = os.stat(self.path)
            self.size, self.missing = found.st_size, found.st_size > _LARGEST_FILE
        except OSError:
            self.missing = True
        if self.missing or (found.st_mtime_ns, self.size) == self._version:
            return []
        self._version = found.st_mtime_ns, self.size
        try:
            messages = all_messages(self.path)
        except OSError:
            return []
        known = messages[: self._count]
        # `/undo` and compaction take messages away.
        self.restarted = (len(known), known[-1].get("id") if known else None) != (
            self._count,
            self._last_id,
        )
        new = messages if self.restarted else messages[self._count :]
        self._count, self._last_id = len(messages), messages[-1].get("id") if messages else None
        self.offset = self.size
        return new


def typed_in(message: Record) -> str | None:
    """Return the prompt in a message. Tool results and Cline's own notes have none."""
    is_users = message.get("role") == "user" and not table_at(message, "metadata").get(
        "displayRole"
    )
    found = _TYPED.match(content_text(message.get("content"))) if is_users else None
    return found["text"] if found else None


def is_error(message: Record) -> bool:
    return table_at(message, "metadata").get("displayRole") == "error"


def translate(message: Record) -> Iterator[Entry]:
    at, blocks = moment_at(message, "ts", 1000), tables_at(message, "content")
    text = content_text(message.get("content"))
    if (prompt := typed_in(message)) is not None:
        yield Began(at, always=True)
        yield Prompt(prompt, at)
    elif is_error(message):
        yield Ended(at, Ending.FAILED, reason=failure_reason(0, text), error=text)
    elif message.get("role") == "assistant":
        counts = table_at(message, "metrics")
        context = number_at(counts, "inputTokens") + number_at(counts, "outputTokens")
        yield RunDetails(model=text_at(table_at(message, "modelInfo"), "id"), context=context)
        calls = [_call(block) for block in blocks if block.get("type") == "tool_use"]
        yield Began(at) if calls else Ended(at, Ending.FINISHED, text)
        yield from calls
    else:
        yield from (ToolResult(text_at(b, "tool_use_id")) for b in blocks if "tool_use_id" in b)


def _call(block: Record) -> ToolCall:
    tool, arguments = text_at(block, "name") or "tool", table_at(block, "input")
    listed = arguments.get("commands") if tool == "run_commands" else None
    is_plain = isinstance(listed, list) and all(isinstance(each, str) for each in listed)
    # Its dialog puts each further command on a row of its own, after a dollar sign.
    command = "\n$ ".join(listed) if listed and is_plain else ""
    return ToolCall(tool, command or subject_of(arguments), text_at(block, "id"), command)
