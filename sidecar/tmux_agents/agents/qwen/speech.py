"""Reads what was said in Qwen Code's chat file."""

from __future__ import annotations

import os

from tmux_agents.agents.qwen.session import is_typed, text_of
from tmux_agents.agents.records import table_at, text_at, time_of
from tmux_agents.agents.speech import Labels, Opening, Said, Speech, said_in_tree, spoken
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record, first_record
from tmux_agents.host.line_scan import Damage, Noise, last_record_with


class QwenSpeech(Speech):
    noise = Noise(rb'\{[^{]*"type":"(?:system|tool_result)"')

    def conversation_id(self, path: str) -> str:
        return os.path.basename(path).removesuffix(".jsonl")

    def opening(self, path: str) -> Opening | None:
        first = first_record(path) or {}
        return Opening(as_path(first.get("cwd"))) if text_at(first, "sessionId") else None

    def labels(self, home: str, path: str) -> Labels:
        named = table_at(last_record_with(path, b'"subtype":"custom_title"'), "systemPayload")
        branch = text_at(last_record_with(path, b'"gitBranch":'), "gitBranch")
        return Labels(text_at(named, "customTitle"), branch)

    def said_in(self, record: Record) -> Said | None:
        if record.get("type") == "user" and is_typed(record):
            return spoken("user", text_of(record), time_of(record))
        if record.get("type") == "assistant":
            return spoken("agent", text_of(record), time_of(record))
        return None

    def said(self, path: str, damage: Damage) -> list[Said]:
        return said_in_tree(self, path, damage, "uuid", "parentUuid")
