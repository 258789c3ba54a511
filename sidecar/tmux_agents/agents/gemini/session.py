"""Reads Gemini CLI's session file, where a message is written again as its tool calls advance."""

from __future__ import annotations

import glob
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
from tmux_agents.agents.token_counter import Subagent
from tmux_agents.core.conversation import Began, Ended, Entry, Prompt, RunDetails, ToolResult
from tmux_agents.core.states import Ending
from tmux_agents.core.text import as_path
from tmux_agents.core.tokens import ModelCall, Usage
from tmux_agents.host.json_lines import Record, first_record

_STATUS = re.compile(r'"code\\*": ?(\d{3})\b')


def project_root(path: str) -> str | None:
    """Return the directory of the conversation that this session file holds."""
    try:
        return os.fsdecode(Path(path).parent.with_name(".project_root").read_bytes()).strip()
    except OSError:
        return None


def translate(record: Record) -> Iterator[Entry]:
    kind, at = record.get("type"), time_of(record)
    # `content` also holds the files that `@path` has attached.
    text = content_text(record.get("displayContent") or record.get("content"))
    if kind == "user" and text and not text.startswith("<session_context>"):
        yield Began(at, always=True)
        yield Prompt(text, at)
    elif kind == "gemini":
        yield RunDetails(model=text_at(record, "model"), context=_usage(record).total)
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


def _usage(record: Record) -> Usage:
    tokens = table_at(record, "tokens")
    given = number_at(tokens, "input") + number_at(tokens, "tool")
    made = number_at(tokens, "output") + number_at(tokens, "thoughts")
    return Usage(given, number_at(tokens, "cached"), made)


class GeminiMetering:
    def meter(self, path: str) -> _Meter:
        return _Meter(path)

    def relatives(self, home: str, record: str, *, again: bool) -> Iterator[str | None]:
        """Find subagents' files, which are in a folder named for their parent.

        Gemini deletes a file that was not used.
        """
        name = as_path((first_record(record) or {}).get("sessionId"))
        if not name:
            return iter(())
        folder = os.path.join(os.path.dirname(record), os.path.basename(name))
        return glob.iglob(os.path.join(glob.escape(folder), "*.jsonl"))


class _Meter:
    needles: tuple[bytes, ...] = (b'"type":"gemini"',)

    def __init__(self, path: str) -> None:
        is_root = os.path.basename(path).startswith("session-")
        self.subagent = None if is_root else Subagent("subagent")

    def read(self, record: Record) -> ModelCall | None:
        if record.get("type") != "gemini":
            return None
        if self.subagent:
            done = any(
                call.get("name") == "complete_task" for call in tables_at(record, "toolCalls")
            )
            self.subagent.state = str(Ending.FINISHED) if done else "running"
            self.subagent.active_at = time_of(record)
        return ModelCall(time_of(record), _usage(record), text_at(record, "id"))
