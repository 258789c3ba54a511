"""Translates Qwen Code's chat file into conversation entries."""

from __future__ import annotations

import re
from collections.abc import Iterator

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

# The calls of subagents and of side requests are logged too, with a name between these marks.
_OWN_PROMPT = re.compile(r"[^#]+#{8}\d+")
# It puts these before a prompt, as when it has restored a subagent.
_REMINDERS = re.compile(r"\A(?:<system-reminder>.*?</system-reminder>\s+)+(?=\S)", re.DOTALL)
_NEVER_RETRIED = (400, 401, 402, 403, 404, 413, 422)


def translate(record: Record) -> Iterator[Entry]:
    at, payload = time_of(record), table_at(record, "systemPayload")
    match record.get("type"), record.get("subtype"):
        case "user", _:
            yield Began(at, always=is_typed(record))
            if is_typed(record):
                yield Prompt(text_of(record), at)
        case "assistant", _:
            yield from _reply(record, at)
        case "tool_result", _:
            result = table_at(record, "toolCallResult")
            yield ToolResult(text_at(result, "callId"))
            if result.get("status") == "cancelled":
                yield Ended(at, Ending.INTERRUPTED)
        case "system", "ui_telemetry":
            yield from _failure(table_at(payload, "uiEvent"), at)
        case "system", "custom_title":
            yield RunDetails(title=text_at(payload, "customTitle"))


def is_typed(record: Record) -> bool:
    """Whether a user's message is a prompt, and not the result of a task in the background."""
    return record.get("subtype") in (None, "mid_turn_user_message")


def text_of(record: Record) -> str:
    """Return what a message says, without the model's thoughts and without attached files."""
    parts = tables_at(table_at(record, "message"), "parts")
    typed = text_at(table_at(record, "systemPayload"), "displayText")
    text = typed or content_text([part for part in parts if not part.get("thought")])
    return _REMINDERS.sub("", text) if record.get("type") == "user" else text


def calls_in(record: Record) -> list[Record]:
    parts = tables_at(table_at(record, "message"), "parts")
    return list(filter(None, (table_at(part, "functionCall") for part in parts)))


def _reply(record: Record, at: float) -> Iterator[Entry]:
    counts = table_at(record, "usageMetadata")
    yield RunDetails(
        model=text_at(record, "model"),
        context=number_at(counts, "totalTokenCount"),
        window=number_at(record, "contextWindowSize"),
    )
    # Ctrl-Y tries a failed turn again, with no new prompt.
    yield Began(at)
    if calls := calls_in(record):
        for call in calls:
            yield tool_call(text_at(call, "name"), table_at(call, "args"), text_at(call, "id"))
    elif counts:
        yield Ended(at, Ending.FINISHED, text_of(record))
    else:
        # The counts come last in a stream, so this is as far as a cancelled reply had got.
        yield Ended(at, Ending.INTERRUPTED)


def _failure(event: Record, at: float) -> Iterator[Entry]:
    """Every attempt is logged alike, so only the screen shows that the retries have run out."""
    is_own = _OWN_PROMPT.fullmatch(text_at(event, "prompt_id") or "")
    status = number_at(event, "status_code")
    if is_own and event.get("event.name") == "qwen-code.api_error" and status in _NEVER_RETRIED:
        error = text_at(event, "error_message") or ""
        yield Ended(at, Ending.FAILED, reason=failure_reason(status, error), error=error)
