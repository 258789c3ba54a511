"""Reads token counts from Claude Code's transcripts."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterator

from tmux_agents.agents.claude.transcript import ending_of, usage_of
from tmux_agents.agents.records import table_at, text_at, time_of
from tmux_agents.agents.token_counter import Subagent
from tmux_agents.core.text import headline
from tmux_agents.core.tokens import ModelCall
from tmux_agents.host.json_lines import Record, first_record


class ClaudeMetering:
    def meter(self, path: str) -> _Meter:
        return _Meter(path)

    def relatives(self, home: str, record: str, *, again: bool) -> Iterator[str | None]:
        folder = os.path.join(glob.escape(record.removesuffix(".jsonl")), "subagents")
        return glob.iglob(os.path.join(folder, "**", "agent-*.jsonl"), recursive=True)


class _Meter:
    needles: tuple[bytes, ...] = (b'"usage"', b"[Request interrupted")

    def __init__(self, path: str) -> None:
        self.subagent: Subagent | None = None
        if os.path.basename(path).startswith("agent-"):
            about = first_record(path.removesuffix(".jsonl") + ".meta.json") or {}
            self.subagent = Subagent(headline(text_at(about, "description") or "") or "subagent")
            # Also read prompts, so that a subagent is listed before it has used any tokens.
            self.needles = (*self.needles, b'"user"')

    def read(self, record: Record) -> ModelCall | None:
        if self.subagent and record.get("type") in ("user", "assistant"):
            self.subagent.state = str(ending_of(record) or "running")
            self.subagent.active_at = time_of(record)
        usage = usage_of(record)
        # Each block of a reply repeats the call's usage, and a fork repeats the whole record.
        key = text_at(table_at(record, "message"), "id") or text_at(record, "uuid")
        return ModelCall(time_of(record), usage, key) if usage else None
