"""Reads Gemini CLI's session file, where a message is written again as its tool calls advance."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from tmux_agents.agents.api_errors import failure_reason
from tmux_agents.agents.records import (
    content_text,
    number_at,
    table_at,
    tables_at,
    text_at,
    time_of,
    tool_call,
)
from tmux_agents.core.conversation import Began, Ended, Entry, Prompt, RunDetails, ToolResult
from tmux_agents.core.states import Ending
from tmux_agents.host.json_lines import Record

_STATUS = re.compile(r'"code\\*": ?(\d{3})\b')


def translate(record: Record) -> Iterator[Entry]:
    kind, at = record.get("type"), time_of(record)
    # `content` also holds the files that `@path` has attached.
    text = content_text(record.get("displayContent") or record.get("content"))
    if kind == "user" and text and not text.startswith("<session_context>"):
        yield Began(at, always=True)
        yield Prompt(text, at)
    elif kind == "gemini":
        yield RunDetails(model=text_at(record, "model"), context=_context(record))
        yield from _reply(record, text, at)
    elif kind == "info" and text.startswith("Request cancelled"):
        yield Ended(at, Ending.INTERRUPTED)
    elif kind == "error" and text.startswith("[API Error"):
        status = _STATUS.search(text)
        reason = failure_reason(int(status[1]) if status else 0, text)
        yield Ended(at, Ending.FAILED, reason=reason, error=text)
    else:
        yield RunDetails(title=text_at(table_at(record, "$set"), "summary"))


def _reply(record: Record, text: str, at: float) -> Iterator[Entry]:
    calls = tables_at(record, "toolCalls")
    if calls and all(call.get("status") == "cancelled" for call in calls):
        yield Ended(time_of(calls[-1]) or at, Ending.INTERRUPTED)
    elif calls:
        yield Began(at)
        for call in calls:
            yield tool_call(text_at(call, "name"), table_at(call, "args"), text_at(call, "id"))
            if call.get("status") in ("success", "error", "cancelled"):
                yield ToolResult(text_at(call, "id"))
    elif text:
        # `/compress` writes a reply of its own, which no model gave.
        yield Ended(at, Ending.FINISHED, text if "model" in record else None)


def _context(record: Record) -> int:
    tokens = table_at(record, "tokens")
    return sum(number_at(tokens, name) for name in ("input", "tool", "output", "thoughts"))


def project_root(path: str) -> str | None:
    """Return the directory of the project whose `chats` folder holds this record."""
    project = path.rpartition(f"{os.sep}chats{os.sep}")[0]
    try:
        return os.fsdecode(Path(project, ".project_root").read_bytes()).strip()
    except OSError:
        return None
