"""Reads what was said in pi's session file."""

from __future__ import annotations

import re

from tmux_agents.agents.records import content_text, table_at, time_of
from tmux_agents.agents.speech import Said, Speech, said_in_tree, spoken
from tmux_agents.host.json_lines import Record

_HEAD = 200
# pi puts a skill's text, and the files that `@path` names, before what the user typed.
_ADDED = re.compile(r'<(skill|file) name="[^>]*>.*?(?:</\1>|\Z)', re.DOTALL)


class PiSpeech(Speech):
    def may_speak(self, line: bytes) -> bool:
        return line.find(b'"role":"toolResult"', 0, _HEAD) < 0

    def said_in(self, record: Record) -> Said | None:
        message = table_at(record, "message")
        text = content_text(message.get("content"))
        match record.get("type"), message.get("role"):
            case "message", "user":
                return spoken("user", _ADDED.sub("", text), time_of(record))
            case "message", "assistant":
                return spoken("agent", text, time_of(record))
        return None

    def said(self, path: str) -> list[Said]:
        return said_in_tree(self, path, "id", "parentId")
