"""Translates Copilot CLI's `events.jsonl` into conversation entries."""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Iterator

from tmux_agents.agents.api_errors import failure_reason
from tmux_agents.agents.records import number_at, table_at, tables_at, text_at, time_of, tool_call
from tmux_agents.core.conversation import Began, Ended, Entry, Prompt, RunDetails, ToolResult
from tmux_agents.core.states import USAGE_LIMIT, Ending
from tmux_agents.host.json_lines import LONGEST_LINE, Record, first_record

# It saves a paste of more than 20 kB, and gives the model only the file's name.
_SAVED_PASTE = re.compile(r'<pasted_content file="(/[^"\0]*/files/paste-\d+\.txt)"[^>]*/>')
_REASONS = {"authentication": "sign_in", "quota": USAGE_LIMIT, "rate_limit": "rate_limit"}


def start_of(path: str) -> Record:
    first = first_record(path) or {}
    return table_at(first, "data") if first.get("type") == "session.start" else {}


def own_type(record: Record) -> str | None:
    """Return an event's type, unless it is a subagent's. Their events are in the same file."""
    return None if record.get("agentId") else text_at(record, "type")


def is_typed(data: Record) -> bool:
    """Return whether a user message is the user's, and not a skill's text or a nudge to go on."""
    return data.get("source") in (None, "user") and not data.get("isAutopilotContinuation")


def prompt_of(data: Record) -> str:
    """Return a user message's text as it was pasted."""
    return _SAVED_PASTE.sub(_saved_text, text_at(data, "content") or "")


def _saved_text(mention: re.Match[str]) -> str:
    with contextlib.suppress(OSError, ValueError):
        # Opening a named pipe would wait for ever.
        if os.path.isfile(mention[1]):
            with open(mention[1], "rb") as file:
                return file.read(LONGEST_LINE).decode(errors="replace")
    return mention[0]


def translate(record: Record) -> Iterator[Entry]:
    data, at = table_at(record, "data"), time_of(record)
    match own_type(record):
        case "user.message" if is_typed(data):
            yield Began(at, always=True)
            yield Prompt(prompt_of(data), at)
        # What it calls a turn is one call to the model.
        case "assistant.turn_start":
            yield Began(at)
        case "assistant.message" if _is_last(data):
            yield Ended(at, Ending.FINISHED, text_at(data, "content"))
        case "session.task_complete" if data.get("success") is not False:
            yield Ended(at, Ending.FINISHED, text_at(data, "summary"))
        case "tool.execution_start":
            arguments = table_at(data, "arguments")
            yield tool_call(text_at(data, "toolName"), arguments, text_at(data, "toolCallId"))
        case "tool.execution_complete":
            yield ToolResult(text_at(data, "toolCallId"))
        case "abort":
            yield Ended(at, Ending.INTERRUPTED)
        case "session.error":
            error = text_at(data, "message")
            yield Ended(at, Ending.FAILED, reason=_reason(data, error or ""), error=error)
        case "session.start" | "session.resume" | "session.model_change":
            model = text_at(data, "newModel") or text_at(data, "selectedModel")
            yield RunDetails(model=model, effort=text_at(data, "reasoningEffort"))
        case "session.usage_record":
            usage = table_at(data, "usage")
            context = number_at(usage, "inputTokens") + number_at(usage, "outputTokens")
            yield RunDetails(context=context, window=number_at(usage, "maxPromptTokens"))
        case "session.compaction_complete":
            yield RunDetails(context=number_at(data, "postCompactionTokens"))


def _is_last(message: Record) -> bool:
    """Return whether a message ends the turn. One answer can be split into several."""
    has_more = number_at(message, "chunkIndex") + 1 < number_at(message, "chunkCount")
    return not (has_more or tables_at(message, "toolRequests"))


def _reason(data: Record, error: str) -> str:
    reason = failure_reason(number_at(data, "statusCode"), error)
    named = _REASONS.get(text_at(data, "errorType") or "")
    return named if named and reason == "api_error" else reason
