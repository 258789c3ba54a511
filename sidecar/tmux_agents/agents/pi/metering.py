"""Reads token counts from pi's session files."""

from __future__ import annotations

from collections.abc import Iterator

import msgspec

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
from tmux_agents.agents.records import text_at
from tmux_agents.host.json_lines import first_record


class PiMetering(Metering):
    def meter(self, path: str) -> _Meter:
        return _Meter(text_at(first_record(path) or {}, "cwd"))

    def files(self, home: str) -> Iterator[RecordFile]:
        return files_under(home, "sessions/**/*.jsonl")


class _Counts(Fields, rename="camel"):
    # This leaves out what was read from the cache, and what was written to it.
    input: Count
    output: Count
    cache_read: Count = 0
    cache_write: Count = 0
    cache_write_1h: Count = msgspec.field(name="cacheWrite1h", default=0)


class _Message(Fields):
    role: str | None = None
    model: str | None = None
    provider: str | None = None
    usage: _Counts | None = None


class _Line(_Message):
    id: str | None = None
    timestamp: Timestamp = None
    message: _Message | None = None


class _Meter(Meter[_Line]):
    line_type = _Line
    needles = (b'"usage"',)

    def __init__(self, cwd: str | None) -> None:
        self._cwd, self._of_last_reply = cwd, CallSetting(cwd=cwd)

    def read(self, line: _Line) -> Calls:
        # Since 1.10 a summary, a tool's result or a call that warms the cache can have counts too.
        message = line.message or line
        if (counts := message.usage) is None:
            return UNKNOWN_CALL if message.role == "assistant" else ()
        named = CallSetting(message.model, message.provider, None, self._cwd)
        if message.role == "assistant":
            self._of_last_reply = named
        # A summary names no model, but the conversation's own has written it.
        self.setting = named if message.model or message.role else self._of_last_reply
        at, cached, written = seconds(line.timestamp), counts.cache_read, counts.cache_write
        # A fork repeats the records, and their ids are short.
        key, given = f"{line.id} {at}", counts.input + cached + written
        return [ModelCall(at, key, given, cached, counts.output, written, counts.cache_write_1h)]
