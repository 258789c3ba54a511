"""Translates OpenCode's messages into conversation entries."""

from __future__ import annotations

from collections.abc import Iterator

from tmux_agents.agents.api_errors import failure_reason
from tmux_agents.agents.records import number_at, table_at, tables_at, text_at, tool_call
from tmux_agents.core.conversation import Began, Ended, Entry, Prompt, RunDetails, ToolResult
from tmux_agents.core.states import Ending
from tmux_agents.host.json_lines import Record

_REFUSED = ("The user rejected", "The user dismissed")


def translate(record: Record) -> Iterator[Entry]:
    parts, at = tables_at(record, "parts"), _time(record, "created")
    texts = (part for part in parts if part.get("type") == "text" and not part.get("synthetic"))
    text = "\n".join(text_at(part, "text") or "" for part in texts)
    if record.get("role") == "user" and text:
        yield Began(at, always=True)
        yield Prompt(text, at)
    elif record.get("role") == "assistant":
        model = f"{record.get('providerID')}/{record.get('modelID')}"
        yield RunDetails(model=model if record.get("modelID") else None, context=_context(record))
        yield Began(at)
        for part in parts:
            if tool := text_at(part, "tool"):
                yield tool_call(tool, table_at(part, "state", "input"), text_at(part, "callID"))
                if table_at(part, "state").get("status") in ("completed", "error"):
                    yield ToolResult(text_at(part, "callID"))
        if ending := ending_of(record):
            reply = text if ending is Ending.FINISHED else None
            reason = _reason(table_at(record, "error")) if ending is Ending.FAILED else None
            error = text_at(table_at(record, "error", "data"), "message")
            yield Ended(_time(record, "completed"), ending, reply, reason, error=error)
    elif (title := text_at(record, "title")) and not title.startswith("New session - "):
        yield RunDetails(title=title)


def ending_of(record: Record) -> Ending | None:
    if not _time(record, "completed"):
        return None
    if error := text_at(table_at(record, "error"), "name"):
        return Ending.INTERRUPTED if error == "MessageAbortedError" else Ending.FAILED
    errors = (text_at(table_at(part, "state"), "error") for part in tables_at(record, "parts"))
    if any(error.startswith(_REFUSED) for error in errors if error):
        return Ending.INTERRUPTED
    finish = record.get("finish")
    return None if finish == "tool-calls" else Ending.FINISHED if finish else Ending.INTERRUPTED


def _reason(error: Record) -> str:
    data = table_at(error, "data")
    return failure_reason(number_at(data, "statusCode"), text_at(data, "message") or "")


def _time(record: Record, key: str) -> float:
    return number_at(table_at(record, "time"), key) / 1000


def _context(record: Record) -> int:
    tokens, cache = table_at(record, "tokens"), table_at(record, "tokens", "cache")
    own = sum(number_at(tokens, name) for name in ("input", "output", "reasoning"))
    return own + number_at(cache, "read") + number_at(cache, "write")
