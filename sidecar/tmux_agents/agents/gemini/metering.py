"""Reads token counts from Gemini CLI's session files."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator

from tmux_agents.agents.gemini.session import project_root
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
from tmux_agents.agents.records import tables_at, time_of
from tmux_agents.core.states import Ending
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record, first_record


class GeminiMetering(Metering):
    def meter(self, path: str) -> _Meter:
        return _Meter(path)

    def files(self, home: str) -> Iterator[RecordFile]:
        # Older versions wrote one JSON object, in a file that ends in `.json`.
        return files_under(home, ".gemini/tmp/*/chats/**/*.jsonl", ".gemini/tmp/*/chats/*.json")

    def relatives(self, home: str, record: str, *, again: bool) -> Iterator[str | None]:
        """Find subagents' files, which are in a folder named for their parent.

        Gemini deletes a file that was not used.
        """
        name = as_path((first_record(record) or {}).get("sessionId"))
        if not name:
            return iter(())
        folder = os.path.join(os.path.dirname(record), os.path.basename(name))
        return glob.iglob(os.path.join(glob.escape(folder), "*.jsonl"))


class _Counts(Fields):
    input: Count
    output: Count = 0
    cached: Count = 0
    thoughts: Count = 0
    tool: Count = 0


class _Line(Fields):
    type: str | None = None
    id: str | None = None
    timestamp: Timestamp = None
    model: str | None = None
    tokens: _Counts | None = None


class _Meter(Meter[_Line]):
    line_type = _Line
    needles = (b'"type":"gemini"',)

    def __init__(self, path: str) -> None:
        is_root = os.path.basename(path).startswith("session-")
        self.subagent = None if is_root else Subagent("subagent")
        self.setting = CallSetting(cwd=project_root(path))

    def read(self, line: _Line) -> Calls:
        if (counts := line.tokens) is None:
            return ()
        if line.type != "gemini":
            return UNKNOWN_CALL
        self.setting = self.setting._replace(model=line.model)
        given, made = counts.input + counts.tool, counts.output + counts.thoughts
        return [ModelCall(seconds(line.timestamp), line.id, given, counts.cached, made)]

    def follow(self, subagent: Subagent, record: Record) -> None:
        if record.get("type") == "gemini":
            names = (call.get("name") for call in tables_at(record, "toolCalls"))
            subagent.state = str(Ending.FINISHED) if "complete_task" in names else "running"
            subagent.active_at = time_of(record)
