"""Translates pi's session file into conversation entries."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tmux_agents.agents.api_errors import failure_reason
from tmux_agents.agents.records import (
    content_text,
    number_at,
    subject_of,
    table_at,
    tables_at,
    text_at,
    time_of,
)
from tmux_agents.core.conversation import Began, Ended, Entry, Prompt, RunDetails, ToolCall
from tmux_agents.core.states import Ending
from tmux_agents.host.json_lines import Record

_ENDINGS = {
    "stop": Ending.FINISHED,
    "length": Ending.FINISHED,
    "aborted": Ending.INTERRUPTED,
}
_STATUS = re.compile(r"(\d{3})\b")


def translate(record: Record) -> Iterator[Entry]:
    message, at = table_at(record, "message"), time_of(record)
    text = content_text(message.get("content"))
    match record.get("type"), message.get("role"):
        case "message", "user":
            yield Began(at, always=True)
            yield Prompt(text, at)
        case "message", "assistant":
            yield RunDetails(model=_model(message, "model"), context=_context(message))
            if message.get("stopReason") == "error":
                error = text_at(message, "errorMessage")
                yield Ended(at, Ending.FAILED, reason=_reason(message), error=error)
            elif ending := _ENDINGS.get(text_at(message, "stopReason") or ""):
                yield Ended(at, ending, text if ending is Ending.FINISHED else None)
            else:
                # A retry goes on with a turn that had failed.
                yield Began(at)
            for block in tables_at(message, "content"):
                if block.get("type") == "toolCall":
                    subject = subject_of(table_at(block, "arguments"))
                    yield ToolCall(text_at(block, "name") or "tool", subject)
        case "model_change", _:
            yield RunDetails(model=_model(record, "modelId"))
        case "thinking_level_change", _:
            yield RunDetails(effort=text_at(record, "thinkingLevel"))
        case "session_info", _:
            yield RunDetails(title=text_at(record, "name"))


def _reason(message: Record) -> str:
    error = text_at(message, "errorMessage") or ""
    status = _STATUS.match(error)
    return failure_reason(int(status[1]) if status else 0, error)


def _model(record: Record, key: str) -> str | None:
    """Return the model's name in the form that `--model` takes."""
    return "/".join(filter(None, (text_at(record, "provider"), text_at(record, key)))) or None


def _context(message: Record) -> int:
    usage = table_at(message, "usage")
    return sum(number_at(usage, name) for name in ("input", "cacheRead", "cacheWrite", "output"))
