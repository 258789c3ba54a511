"""Reads what was said in pi's session file."""

from __future__ import annotations

import re

from tmux_agents.agents.records import content_text, table_at, text_at, time_of
from tmux_agents.agents.speech import Labels, Opening, Said, Speech, said_in_tree, spoken
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record, first_record
from tmux_agents.host.line_scan import Damage, Noise, last_record_with

# pi puts a skill's text, and the files that `@path` names, before what the user typed.
_ADDED = re.compile(r'<(skill|file) name="[^>]*>.*?(?:</\1>|\Z)', re.DOTALL)


class PiSpeech(Speech):
    noise = Noise(rb'\{[^{]*\{"role":"toolResult"')

    def conversation_id(self, path: str) -> str:
        return text_at(first_record(path) or {}, "id") or path

    def opening(self, path: str) -> Opening | None:
        first = first_record(path) or {}
        return Opening(as_path(first.get("cwd"))) if first.get("type") == "session" else None

    def labels(self, home: str, path: str) -> Labels:
        return Labels(text_at(last_record_with(path, b'"type":"session_info"'), "name"))

    def said_in(self, record: Record) -> Said | None:
        message = table_at(record, "message")
        text = content_text(message.get("content"))
        match record.get("type"), message.get("role"):
            case "message", "user":
                return spoken("user", _ADDED.sub("", text), time_of(record))
            case "message", "assistant":
                return spoken("agent", text, time_of(record))
        return None

    def said(self, path: str, damage: Damage) -> list[Said]:
        return said_in_tree(self, path, damage, "id", "parentId")
