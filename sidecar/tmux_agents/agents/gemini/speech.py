"""Reads what was said in Gemini CLI's session file."""

from __future__ import annotations

from tmux_agents.agents.gemini.session import project_root
from tmux_agents.agents.records import content_text, table_at, tables_at, text_at, time_of
from tmux_agents.agents.speech import Labels, Opening, Said, Speech, parsed, spoken
from tmux_agents.host.json_lines import Record, first_record
from tmux_agents.host.line_scan import Damage, Noise, last_record_with

_NOT_TYPED = ("<session_context>", "<state_snapshot>", "System: Please continue")


class GeminiSpeech(Speech):
    noise = Noise(rb'\{[^\[]*\[\{"functionResponse":')

    def conversation_id(self, path: str) -> str:
        return text_at(first_record(path) or {}, "sessionId") or path

    def opening(self, path: str) -> Opening | None:
        first = first_record(path) or {}
        if not text_at(first, "sessionId"):
            return None
        return Opening(project_root(path), first.get("kind") == "subagent")

    def labels(self, home: str, path: str) -> Labels:
        return Labels(text_at(table_at(last_record_with(path, b'"summary":'), "$set"), "summary"))

    def is_known(self, record: Record) -> bool:
        return record.get("type") in (None, "user", "gemini", "info", "warning", "error")

    def said_in(self, record: Record) -> Said | None:
        # `content` also holds the files that `@path` has attached.
        text = content_text(record.get("displayContent") or record.get("content"))
        is_result = any("functionResponse" in each for each in tables_at(record, "content"))
        if record.get("type") == "user" and not (is_result or text.startswith(_NOT_TYPED)):
            return spoken("user", text, time_of(record))
        # `/compress` writes a reply of its own, which no model gave.
        if record.get("type") == "gemini" and "model" in record:
            return spoken("agent", text, time_of(record))
        return None

    def said(self, path: str, damage: Damage) -> list[Said]:
        # A message is written again under the same id as its tool calls advance.
        by_id: dict[str, Said | None] = {}
        for record in parsed(self.lines([path], damage)):
            if name := text_at(record, "id"):
                by_id[name] = self.said_in(record)
            elif (first := text_at(record, "$rewindTo")) and first in by_id:
                for undone in list(by_id)[list(by_id).index(first) :]:
                    del by_id[undone]
        return list(filter(None, by_id.values()))
