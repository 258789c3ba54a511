"""Translates Claude Code's transcript records into conversation entries."""

from __future__ import annotations

import re
from collections.abc import Iterator

from tmux_agents.agents.api_errors import failure_reason
from tmux_agents.agents.records import (
    content_text,
    moment_at,
    number_at,
    table_at,
    tables_at,
    text_at,
    time_of,
    tool_call,
)
from tmux_agents.core.conversation import (
    Began,
    Ended,
    Entry,
    OwnWait,
    Prompt,
    Refused,
    RunDetails,
    ToolCall,
    ToolResult,
    UsageLimit,
)
from tmux_agents.core.quota_reading import QuotaReading
from tmux_agents.core.states import USAGE_LIMIT, Ending
from tmux_agents.host.json_lines import Record

PERMISSIONS = {
    "default": "ask",
    "manual": "ask",
    "plan": "ask",
    "acceptEdits": "auto",
    "auto": "auto",
    "dontAsk": "auto",
    "bypassPermissions": "skip",
}
_PASTE = re.compile(r'<pasted_content id="(\w+)">\n(.*)\n</pasted_content id="\1">', re.DOTALL)
_LOCAL = ("<command-", "<local-command-", "<bash-")
_REFUSALS = ("UserPromptSubmit operation blocked", "Unknown command", "Unknown skill")
_WAIT_BEGUN = re.compile(r"Usage limit reached.* continue automatically|Claude Code will continue")
_WAIT_CANCELLED = ("Automatic continue cancelled", "Automatic continue was turned off")
_WINDOW_OF_FAMILY = re.compile(r"seven_day_([a-z]+)")
_WINDOW_MINUTES = {"five_hour": 5 * 60, "seven_day": 7 * 24 * 60}
_CONTEXT = (
    "input_tokens",
    "cache_read_input_tokens",
    "cache_creation_input_tokens",
    "output_tokens",
)
_LAST_CALL = ("end_turn", "stop_sequence", "refusal", "max_tokens")


def translate(record: Record) -> Iterator[Entry]:
    if record.get("isSidechain"):
        return
    match record.get("type"):
        case "user":
            yield from _user(record)
        case "assistant":
            yield from _assistant(record)
        case "queue-operation" if record.get("operation") == "enqueue":
            yield Prompt(unwrapped(record.get("content")), time_of(record), waiting=True)
        case "attachment" if table_at(record, "attachment").get("type") == "queued_command":
            if table_at(record, "attachment", "origin").get("kind") == "human":
                yield Prompt(unwrapped(record["attachment"].get("prompt")), time_of(record))
        case "ai-title" | "custom-title":
            yield RunDetails(title=text_at(record, "customTitle") or text_at(record, "aiTitle"))
        case "system" if record.get("subtype") == "compact_boundary":
            yield RunDetails(
                context=number_at(table_at(record, "compactMetadata"), "postTokens") or 1
            )
        case "system" if record.get("subtype") == "informational":
            yield from _notice(record)
        case "permission-mode":
            yield _permissions(record)


def _user(record: Record) -> Iterator[Entry]:
    for block in tables_at(table_at(record, "message"), "content"):
        if block.get("type") == "tool_result":
            yield ToolResult(text_at(block, "tool_use_id"))
    text = unwrapped(table_at(record, "message").get("content"))
    origin = table_at(record, "origin").get("kind")
    if origin is None and text.startswith("[Request interrupted by user"):
        yield Ended(time_of(record), Ending.INTERRUPTED)
        return
    aside = record.get("isMeta") or record.get("isCompactSummary") or text.startswith(_LOCAL)
    if origin is None and (aside or not text):
        return
    yield Began(time_of(record))
    yield _permissions(record)
    if origin in (None, "human"):
        yield Prompt(text, time_of(record))


def _notice(record: Record) -> Iterator[Entry]:
    content, at = text_at(record, "content") or "", time_of(record)
    submitted = table_at(record, "promptSubmitEnding")
    if submitted.get("promptKept"):
        # A hook has stopped the turn, but the prompt stays in the conversation.
        yield Ended(at, Ending.FAILED, reason="refused", error=content)
    elif submitted or content.startswith(_REFUSALS):
        words, has_prompt, prompt = content.partition("\n\nOriginal prompt: ")
        yield Refused(words, at, unwrapped(prompt) if has_prompt else None)
    elif content.startswith("Automatic continue "):
        yield OwnWait(at, is_on=False, is_cancelled=content.startswith(_WAIT_CANCELLED))
    elif _WAIT_BEGUN.match(content):
        yield OwnWait(at, is_on=True)


def _assistant(record: Record) -> Iterator[Entry]:
    message, at = table_at(record, "message"), time_of(record)
    if record.get("isApiErrorMessage"):
        error, status = content_text(message.get("content")), number_at(record, "apiErrorStatus")
        reason = failure_reason(status, f"{text_at(record, 'apiError')} {error}")
        quota = table_at(record, "quotaLimits")
        if quota.get("status") == "rejected" and (resets_at := moment_at(quota, "resetsAt")):
            reason = USAGE_LIMIT if status == 429 else reason
            family = _WINDOW_OF_FAMILY.fullmatch(text_at(quota, "rateLimitType") or "")
            model = family[1] if family else None
            yield UsageLimit(resets_at, model)
            window = "seven_day" if family else text_at(quota, "rateLimitType") or ""
            if minutes := _WINDOW_MINUTES.get(window):
                yield QuotaReading(at, minutes, 100.0, resets_at, model, model, is_refusal=True)
        yield Ended(at, Ending.FAILED, reason=reason, error=error)
    elif message.get("model") != "<synthetic>":
        context = sum(number_at(table_at(message, "usage"), name) for name in _CONTEXT)
        yield RunDetails(
            model=text_at(message, "model"), effort=text_at(record, "effort"), context=context
        )
        if message.get("stop_reason") in _LAST_CALL:
            yield Ended(at, Ending.FINISHED, reply=content_text(message.get("content")) or None)
        else:
            yield Began(at)
            yield from _tool_calls(message)


def ending_of(record: Record) -> Ending | None:
    """Return how a record ends its turn, even for a subagent's, which `translate` skips."""
    entries = translate({**record, "isSidechain": False})
    return next((entry.ending for entry in entries if isinstance(entry, Ended)), None)


def _tool_calls(message: Record) -> Iterator[ToolCall]:
    for block in tables_at(message, "content"):
        if block.get("type") == "tool_use":
            yield tool_call(text_at(block, "name"), table_at(block, "input"), text_at(block, "id"))


def _permissions(record: Record) -> RunDetails:
    return RunDetails(permissions=PERMISSIONS.get(text_at(record, "permissionMode") or ""))


def unwrapped(content: object) -> str:
    return _PASTE.sub(r"\2", content_text(content))
