"""Reads token counts from Qwen Code's chat files."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator

from tmux_agents.agents.jsonc import object_or_empty
from tmux_agents.agents.metering import (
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
from tmux_agents.agents.qwen.session import calls_in
from tmux_agents.agents.records import table_at, text_at, time_of
from tmux_agents.core.states import Ending
from tmux_agents.core.text import headline
from tmux_agents.host.json_lines import Record, first_record


class QwenMetering(Metering):
    def meter(self, path: str) -> _Meter:
        return _Meter(path)

    def files(self, home: str) -> Iterator[RecordFile]:
        return files_under(home, "projects/*/chats/*.jsonl", "projects/*/subagents/*/*.jsonl")

    def relatives(self, home: str, record: str, *, again: bool) -> Iterator[str | None]:
        chats, name = os.path.split(record.removesuffix(".jsonl"))
        folder = os.path.join(os.path.dirname(chats), "subagents", name)
        return glob.iglob(os.path.join(glob.escape(folder), "agent-*.jsonl"))


class _Counts(Fields, rename="camel"):
    prompt_token_count: Count = 0
    cached_content_token_count: Count = 0
    candidates_token_count: Count = 0
    total_token_count: Count = 0


class _Line(Fields, rename="camel"):
    uuid: str | None = None
    timestamp: Timestamp = None
    cwd: str | None = None
    model: str | None = None
    usage_metadata: _Counts | None = None


class _Meter(Meter[_Line]):
    line_type = _Line
    needles: tuple[bytes, ...] = (b'"usageMetadata"',)

    def __init__(self, path: str) -> None:
        self._model: str | None = None
        if os.path.basename(path).startswith("agent-"):
            name = text_at(first_record(path) or {}, "agentName")
            self.subagent = Subagent(headline(name or "") or "subagent")
            self._model = _model_of_subagent(path)
            # Also read prompts, so that a subagent is listed before it has used any tokens.
            self.needles = (*self.needles, b'"user"')

    def read(self, line: _Line) -> Calls:
        if (counts := line.usage_metadata) is None:
            return ()
        self.setting = CallSetting(line.model or self._model, cwd=line.cwd)
        given, cached = counts.prompt_token_count, counts.cached_content_token_count
        # Some providers count the model's thoughts among its candidates, and some apart from them.
        made = max(counts.candidates_token_count, counts.total_token_count - given)
        # A fork repeats the records with their ids.
        return [ModelCall(seconds(line.timestamp), line.uuid, given, cached, made)]

    def follow(self, subagent: Subagent, record: Record) -> None:
        has_replied = record.get("type") == "assistant" and not calls_in(record)
        subagent.state = str(Ending.FINISHED) if has_replied else "running"
        subagent.active_at = time_of(record)


def _model_of_subagent(path: str) -> str | None:
    about = object_or_empty(path.removesuffix(".jsonl") + ".meta.json")
    # One that another subagent started has a model only among its flags.
    return text_at(about, "model") or text_at(table_at(about, "persistedCliFlags"), "model")
