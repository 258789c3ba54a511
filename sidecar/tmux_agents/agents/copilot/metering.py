"""Reads token counts from Copilot CLI's events, which include those of its subagents."""

from __future__ import annotations

from collections.abc import Iterator

from tmux_agents.agents.copilot.events import start_of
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
    Timestamp,
    files_under,
    seconds,
)
from tmux_agents.agents.records import table_at, text_at
from tmux_agents.host.line_scan import Noise


class CopilotMetering(Metering):
    def meter(self, path: str) -> _Meter:
        return _Meter(text_at(table_at(start_of(path), "context"), "cwd"))

    def files(self, home: str) -> Iterator[RecordFile]:
        return files_under(home, "session-state/*/events.jsonl")

    def identity(self, path: str) -> str:
        return path


class _Counts(Fields, rename="camel"):
    model: str | None = None
    # This includes what was read from the cache, and what was written to it.
    input_tokens: Count = 0
    output_tokens: Count = 0
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0


class _Data(Fields, rename="camel"):
    usage: _Counts | None = None
    compaction_tokens_used: _Counts | None = None


class _Line(Fields):
    type: str | None = None
    id: str | None = None
    timestamp: Timestamp = None
    data: _Data | None = None


class _Meter(Meter[_Line]):
    line_type = _Line
    needles = (b'"session.usage_record"', b'"compactionTokensUsed"')
    noise = Noise(rb'\{"type":"(?:tool|model|system|permission|hook|user)\.')

    def __init__(self, cwd: str | None) -> None:
        self._cwd, self._has_counts = cwd, False

    def read(self, line: _Line) -> Calls:
        data = line.data or _Data()
        match line.type:
            case "session.usage_record" if data.usage:
                counts, self._has_counts = data.usage, True
            case "session.compaction_complete" if data.compaction_tokens_used:
                counts = data.compaction_tokens_used
            case "session.usage_record":
                return UNKNOWN_CALL
            # A version that records no counts must not pass for one that has cost nothing.
            case "assistant.message" if not self._has_counts:
                return UNKNOWN_CALL
            case _:
                return ()
        self.setting = CallSetting(counts.model, cwd=self._cwd)
        given, made = counts.input_tokens, counts.output_tokens
        cached, written = counts.cache_read_tokens, counts.cache_write_tokens
        # A fork repeats the events, with their ids.
        return [ModelCall(seconds(line.timestamp), line.id, given, cached, made, written)]
