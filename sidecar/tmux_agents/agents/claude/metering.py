"""Reads token counts from Claude Code's transcripts."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator

from tmux_agents.agents.claude.transcript import ending_of
from tmux_agents.agents.metering import (
    UNKNOWN_CALL,
    Calls,
    CallSetting,
    Count,
    Fields,
    Meter,
    Metering,
    ModelCall,
    RecordFile,
    Subagent,
    Timestamp,
    files_under,
    seconds,
)
from tmux_agents.agents.records import text_at, time_of
from tmux_agents.core.text import headline
from tmux_agents.host.json_lines import Record, first_record
from tmux_agents.host.line_scan import Noise


class ClaudeMetering(Metering):
    def meter(self, path: str) -> _Meter:
        return _Meter(path)

    def files(self, home: str) -> Iterator[RecordFile]:
        return files_under(home, "projects/*/*.jsonl", "projects/*/*/subagents/**/agent-*.jsonl")

    def relatives(self, home: str, record: str, *, again: bool) -> Iterator[str | None]:
        folder = os.path.join(glob.escape(record.removesuffix(".jsonl")), "subagents")
        return glob.iglob(os.path.join(folder, "**", "agent-*.jsonl"), recursive=True)


class _CacheWrites(Fields):
    ephemeral_1h_input_tokens: Count | None = None


class _ServerTools(Fields):
    web_search_requests: Count | None = None


class _Counts(Fields):
    output_tokens: Count
    # This leaves out what was read from the cache, and what was written to it.
    input_tokens: Count | None = None
    cache_read_input_tokens: Count | None = None
    cache_creation_input_tokens: Count | None = None
    cache_creation: _CacheWrites | None = None
    server_tool_use: _ServerTools | None = None
    speed: str | None = None
    iterations: list[_Step] | None = None


class _Step(_Counts):
    """A part of a call. An advisor's is made by another model, and is not in the call's counts."""

    output_tokens: Count = 0
    type: str | None = None
    model: str | None = None


class _Message(Fields):
    id: str | None = None
    model: str | None = None
    usage: _Counts | None = None


class _Line(Fields):
    type: str
    uuid: str | None = None
    timestamp: Timestamp = None
    cwd: str | None = None
    message: _Message | str | list[object] | None = None


class _Meter(Meter[_Line]):
    line_type = _Line
    needles: tuple[bytes, ...] = (b'"usage"', b"[Request interrupted")
    # The first object in the record is a user's message, which is where tool output goes.
    noise = Noise(rb'\{[^{]*\{"role":"user"')

    def __init__(self, path: str) -> None:
        self._last, self._began = _Message(), 0.0
        if os.path.basename(path).startswith("agent-"):
            about = first_record(path.removesuffix(".jsonl") + ".meta.json") or {}
            self.subagent = Subagent(headline(text_at(about, "description") or "") or "subagent")
            # Also read prompts, so that a subagent is listed before it has used any tokens.
            self.needles = (*self.needles, b'"user"')

    def read(self, line: _Line) -> Calls:
        message = line.message
        if not isinstance(message, _Message):
            return UNKNOWN_CALL if line.type == "assistant" else ()
        # Each block of a reply repeats the call's usage, and a fork repeats the whole record.
        if (message.id and message == self._last) or message.model == "<synthetic>":
            return ()
        counts = message.usage
        if counts is None or line.type != "assistant":
            return UNKNOWN_CALL if counts or line.type == "assistant" else ()
        if not message.id or message.id != self._last.id:
            self._began = seconds(line.timestamp)
        self._last, key = message, message.id or line.uuid
        call = self._call(counts, key, message.model, line.cwd)
        return self._with_advice(call, counts.iterations, line.cwd) if counts.iterations else [call]

    def _with_advice(self, call: ModelCall, steps: list[_Step], cwd: str | None) -> Calls:
        yield call
        for number, step in enumerate(steps):
            if step.type == "advisor_message":
                yield self._call(step, call.key and f"{call.key} {number}", step.model, cwd)

    def _call(
        self, counts: _Counts, key: str | None, model: str | None, cwd: str | None
    ) -> ModelCall:
        if (setting := (model, None, counts.speed, cwd)) != self.setting:
            self.setting = CallSetting(*setting)
        cached = counts.cache_read_input_tokens or 0
        written = counts.cache_creation_input_tokens or 0
        writes, tools = counts.cache_creation, counts.server_tool_use
        return ModelCall(
            self._began,
            key,
            (counts.input_tokens or 0) + cached + written,
            cached,
            counts.output_tokens,
            written,
            (writes and writes.ephemeral_1h_input_tokens) or 0,
            (tools and tools.web_search_requests) or 0,
        )

    def follow(self, subagent: Subagent, record: Record) -> None:
        if record.get("type") in ("user", "assistant"):
            subagent.state = str(ending_of(record) or "running")
            subagent.active_at = time_of(record)
