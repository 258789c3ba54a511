"""Reads one Codex thread's rollout file, in the formats of 0.144 and 0.177."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from tmux_agents.agents.api_errors import failure_reason
from tmux_agents.agents.codex.rate_limits import quota_readings
from tmux_agents.agents.codex.rollout_names import rollout_near
from tmux_agents.agents.records import (
    ConversationFile,
    Translate,
    content_text,
    moment_at,
    number_at,
    table_at,
    text_at,
    time_of,
)
from tmux_agents.core.conversation import (
    Began,
    Conversation,
    Ended,
    Entry,
    Prompt,
    RunDetails,
    ToolCall,
    ToolResult,
    UsageLimit,
)
from tmux_agents.core.quota_reading import QuotaReading
from tmux_agents.core.states import USAGE_LIMIT, Ending
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import SLICE, JsonLines, Record, first_record, parse

_INNER_TOOL = re.compile(r"\btools\.(\w+)\(")
_COMMAND = re.compile(r'\bcmd"?: *("[^"\\]*(?:\\.[^"\\]*)*")(\s*[,}])?')
_NAME = re.compile(r".*/rollout-[^/]*\.jsonl")
_ERRORS = {
    "unauthorized": "sign_in",
    "rate_limit_exceeded": "rate_limit",
    "server_overloaded": "overloaded",
}
# How many earlier files are searched for the last reply.
_ANCESTORS = 8
_LONGEST_CALL = 1 << 18
# Copying the ancestors' turns into a new file takes less than this many seconds.
_COPYING = 10.0


@dataclass(frozen=True)
class Thread:
    id: str
    # The thread that a person started; `id` itself unless this is a subagent.
    root: str
    cwd: str | None
    version: str | None
    file: ConversationFile
    created: float = 0.0
    # The thread that this one was forked from.
    parent: str | None = None

    @property
    def path(self) -> str:
        return self.file.lines.path

    @property
    def active_at(self) -> float:
        """When its last turn began or ended, or if it has had none, when it was created."""
        turn = self.file.conversation.turn
        return turn.at if turn else self.created

    @property
    def is_working(self) -> bool:
        turn = self.file.conversation.turn
        return turn is not None and turn.ending is None


def is_subagent(meta: Record) -> bool:
    return meta.get("thread_source") == "subagent" or "subagent" in table_at(meta, "source")


def open_thread(path: str) -> Thread | None:
    """Open a rollout. Return None for any other file, or if its first line is not written yet."""
    first = (first_record(path) or {}) if _NAME.fullmatch(path) else {}
    meta = table_at(first, "payload")
    thread = text_at(meta, "id")
    if thread is None:
        return None
    is_child = is_subagent(meta)
    root = text_at(meta, "session_id") or text_at(meta, "parent_thread_id") or ""
    own = own_entries(first)
    return Thread(
        id=thread,
        root=root if is_child else thread,
        cwd=as_path(meta.get("cwd")),
        version=text_at(meta, "cli_version"),
        file=ConversationFile(path, own) if is_child else _Continuation(path, own, meta),
        created=time_of(meta),
        parent=text_at(meta, "forked_from_id"),
    )


def own_entries(first: Record) -> Translate:
    """Make a translator for the rollout that has this first line, which skips what is copied.

    A subagent or a fork starts with copies of its ancestors' turns, stamped with the time of the
    copying. Ids sort by time.
    """
    meta = table_at(first, "payload")
    if not (is_subagent(meta) or meta.get("forked_from_id")):
        return translate
    thread, last_turn, copied_by = text_at(meta, "id") or "", "", time_of(first) + _COPYING

    def own(record: Record) -> Iterator[Entry]:
        nonlocal last_turn
        turn = text_at(table_at(record, "payload"), "turn_id")
        last_turn = turn or last_turn
        if turn and turn < thread:
            return
        # A quota's line names no turn, and the line that does may lie before the part that is read.
        is_copy = last_turn < thread if last_turn else time_of(record) < copied_by
        yield from (e for e in translate(record) if not (is_copy and isinstance(e, QuotaReading)))

    return own


class _Continuation(ConversationFile):
    """In 0.177 a rewind or a fork starts a file that only points to the turns before it."""

    def __init__(self, path: str, translate: Translate, meta: Record) -> None:
        super().__init__(path, translate)
        self._base = table_at(meta, "history_base")

    def read(self) -> bool:
        if self._base:
            # The earlier turns give the last reply, but none of them is news.
            earlier = _history(self.lines.path, self._base, _ANCESTORS)
            self.conversation, self._base = replace(earlier, turn=None, began=None, quotas=()), {}
        return super().read()


def _history(path: str, base: Record, ancestors: int) -> Conversation:
    """Read the end of the part of an earlier file that `base` points to."""
    name, end = text_at(base, "thread_id"), number_at(base, "end_byte_offset")
    earlier = rollout_near(path, name) if name and ancestors else None
    if earlier is None:
        return Conversation()
    start, conversation = max(0, end - SLICE), Conversation()
    for record in JsonLines(earlier, start).read(end - start):
        for entry in translate(record):
            conversation = conversation.after(entry)
    if conversation.turn:
        return conversation
    base = table_at(first_record(earlier) or {}, "payload", "history_base")
    return _history(earlier, base, ancestors - 1)


def translate(record: Record) -> Iterator[Entry]:
    payload = table_at(record, "payload")
    if record.get("type") == "turn_context":
        yield _settings(payload)
    if payload.get("type") in ("function_call", "custom_tool_call"):
        yield _tool_call(payload)
    if payload.get("type") in ("function_call_output", "custom_tool_call_output"):
        yield ToolResult(text_at(payload, "call_id"))
    if record.get("type") != "event_msg":
        return
    match payload.get("type"):
        case "task_started":
            yield Began(time_of(record), always=True)
        case "task_complete":
            yield _completed(payload, time_of(record))
        case "turn_aborted":
            yield Ended(time_of(record), Ending.INTERRUPTED)
        case "user_message":
            yield Prompt(content_text(payload.get("message")), time_of(record))
        case "item_completed" if table_at(payload, "item").get("type") == "UserMessage":
            yield Prompt(content_text(payload["item"].get("content")), time_of(record))
        case "token_count":
            info = table_at(payload, "info")
            context = number_at(table_at(info, "last_token_usage"), "total_tokens")
            yield RunDetails(context=context, window=number_at(info, "model_context_window"))
            yield from _usage_limit(table_at(payload, "rate_limits"))
            yield from quota_readings(payload, time_of(record))
        case "thread_settings_applied":
            yield _settings(table_at(payload, "thread_settings"))


def _usage_limit(limits: Record) -> Iterator[UsageLimit]:
    """With both windows full, nothing goes through until the later one has reset."""
    windows = (table_at(limits, slot) for slot in ("primary", "secondary"))
    full = (window for window in windows if moment_at(window, "used_percent") >= 100)
    if resets_at := max((moment_at(window, "resets_at") for window in full), default=0):
        yield UsageLimit(resets_at, None if limits.get("limit_id") in (None, "codex") else "")


def _tool_call(payload: Record) -> ToolCall:
    """Describe a tool call.

    Current models call one tool, `exec`, with JavaScript that calls the real one.
    """
    source = (text_at(payload, "input") or text_at(payload, "arguments") or "")[:_LONGEST_CALL]
    inner, command = _INNER_TOOL.search(source), _COMMAND.search(source)
    quoted = parse(f'{{"text": {command[1]}}}'.encode(errors="replace")) if command else None
    tool = inner[1] if inner else text_at(payload, "name") or "tool"
    subject = text_at(quoted or {}, "text") or ""
    # A script can build a command from pieces or run several, and a patch can quote one.
    is_alone = len(_INNER_TOOL.findall(source)) <= 1 and len(_COMMAND.findall(source)) == 1
    is_certain = tool == "exec_command" and is_alone and command and command[2]
    return ToolCall(tool, subject, text_at(payload, "call_id"), subject if is_certain else "")


def _completed(payload: Record, at: float) -> Ended:
    if error := table_at(payload, "error"):
        return Ended(at, Ending.FAILED, reason=_reason(error), error=text_at(error, "message"))
    # 0.144 records a failure as a turn with no reply, which is also how `/compact` ends.
    reply = text_at(payload, "last_agent_message")
    return Ended(at, Ending.FINISHED, reply=reply, doubtful=reply is None)


def _reason(error: Record) -> str:
    """Codex gives either a word, or a table under a word that holds the HTTP status."""
    if word := text_at(error, "codex_error_info"):
        return _ERRORS.get(word, USAGE_LIMIT if "limit" in word else "api_error")
    causes = table_at(error, "codex_error_info")
    status = number_at(table_at(causes, next(iter(causes), "")), "http_status_code")
    return failure_reason(status, text_at(error, "message") or "")


def _settings(settings: Record) -> RunDetails:
    sandbox = table_at(settings, "sandbox_policy").get("type")
    profile = table_at(settings, "active_permission_profile").get("id")
    if table_at(settings, "permission_profile").get("type") == "disabled":
        sandbox = "danger-full-access"
    mode = table_at(settings, "collaboration_mode", "settings")
    return RunDetails(
        model=text_at(settings, "model"),
        effort=text_at(settings, "effort") or text_at(mode, "reasoning_effort"),
        permissions=permissions_of(settings, f"{sandbox} {profile}"),
    )


def permissions_of(settings: Record, sandbox: str) -> str | None:
    policy = settings.get("approval_policy")
    if policy == "never":
        return "skip" if "danger-full-access" in sandbox else "auto"
    by_user = settings.get("approvals_reviewer") in (None, "user")
    return None if policy is None else "ask" if by_user else "auto"
