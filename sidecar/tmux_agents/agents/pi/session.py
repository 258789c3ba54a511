"""Translates pi's session file into conversation entries and token counts."""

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
from tmux_agents.agents.token_counter import Subagent
from tmux_agents.core.conversation import Began, Ended, Entry, Prompt, RunDetails, ToolCall
from tmux_agents.core.states import Ending
from tmux_agents.core.tokens import ModelCall, Usage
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
            yield RunDetails(model=_model(message, "model"), context=_usage(message).total)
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


def _usage(message: Record) -> Usage:
    usage = table_at(message, "usage")
    cached = number_at(usage, "cacheRead")
    given = number_at(usage, "input") + cached + number_at(usage, "cacheWrite")
    return Usage(given, cached, number_at(usage, "output"))


class PiMetering:
    def meter(self, path: str) -> _Meter:
        return _Meter()

    def relatives(self, home: str, record: str, *, again: bool) -> Iterator[str | None]:
        return iter(())


class _Meter:
    needles: tuple[bytes, ...] = (b'"usage"',)
    subagent: Subagent | None = None

    def read(self, record: Record) -> ModelCall | None:
        message = table_at(record, "message")
        if message.get("role") != "assistant":
            return None
        # A fork repeats the records, and their ids are short.
        key = f"{record.get('id')} {record.get('timestamp')}"
        return ModelCall(time_of(record), _usage(message), key)
