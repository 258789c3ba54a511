"""Reads token counts from Cline's messages."""

from __future__ import annotations

import os
from collections.abc import Iterator

from tmux_agents.agents.cline import session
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
    files_under,
)
from tmux_agents.agents.records import content_text, moment_at, text_at
from tmux_agents.core.conversation import Began, Ended
from tmux_agents.core.text import headline
from tmux_agents.host.json_lines import Record

_UNNAMED = "subagent"


class ClineMetering(Metering):
    def meter(self, path: str) -> _Meter:
        return _Meter(path)

    def files(self, home: str) -> Iterator[RecordFile]:
        found = files_under(session.sessions_folder(home), f"*/*{session.SUFFIX}")
        return (file._replace(is_readable=True) for file in found)

    def stored_records(self, path: str) -> list[Record]:
        return session.all_messages(path)

    def relatives(self, home: str, record: str, *, again: bool) -> Iterator[str | None]:
        found = files_under(os.path.dirname(record), f"*{session.SUFFIX}")
        return (file.path for file in found if file.path != record)


class _Counts(Fields, rename="camel"):
    # This includes what was read from the cache, and what was written to it.
    input_tokens: Count
    output_tokens: Count
    cache_read_tokens: Count = 0
    cache_write_tokens: Count = 0


class _Model(Fields):
    id: str | None = None
    provider: str | None = None


class _Note(Fields, rename="camel"):
    display_only: bool = False


class _Line(Fields, rename="camel"):
    id: str | None = None
    role: str | None = None
    ts: Count = 0
    model_info: _Model | None = None
    metrics: _Counts | None = None
    metadata: _Note | None = None


class _Meter(Meter[_Line]):
    line_type = _Line
    needles = ()

    def __init__(self, path: str) -> None:
        self._cwd = text_at(session.manifest_of(path), "cwd")
        self.subagent = Subagent(_UNNAMED) if session.is_subagents(path) else None

    def read(self, line: _Line) -> Calls:
        if line.role != "assistant" or (line.metadata and line.metadata.display_only):
            return ()
        if (counts := line.metrics) is None:
            return UNKNOWN_CALL
        model = line.model_info or _Model()
        self.setting = CallSetting(model.id, model.provider, None, self._cwd)
        # A fork repeats the messages, and their ids are short.
        key, cached = f"{line.id} {line.ts}", counts.cache_read_tokens
        given, made, written = counts.input_tokens, counts.output_tokens, counts.cache_write_tokens
        return [ModelCall(line.ts / 1000, key, given, cached, made, written)]

    def follow(self, subagent: Subagent, record: Record) -> None:
        subagent.active_at = moment_at(record, "ts", 1000)
        # Its task is not wrapped as a person's prompt is.
        if record.get("role") == "user" and subagent.name == _UNNAMED:
            subagent.name = headline(content_text(record.get("content"))) or _UNNAMED
        for entry in session.translate(record):
            match entry:
                case Began():
                    subagent.state = "running"
                case Ended(ending=ending):
                    subagent.state = str(ending)
