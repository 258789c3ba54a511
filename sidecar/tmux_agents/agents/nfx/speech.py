"""Reads what was said in the runner's record, which has each prompt and each turn's last reply."""

from __future__ import annotations

from pathlib import Path

from tmux_agents.agents.nfx.record import moment_of
from tmux_agents.agents.records import text_at
from tmux_agents.agents.speech import Opening, Said, Speech, spoken
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record, first_record


class NfxSpeech(Speech):
    def conversation_id(self, path: str) -> str:
        return Path(path).stem

    def opening(self, path: str) -> Opening | None:
        first = first_record(path) or {}
        return Opening(as_path(first.get("cwd"))) if "t" in first else None

    def said_in(self, record: Record) -> Said | None:
        text = text_at(record, "text") or ""
        match record.get("t"):
            case "prompt":
                return spoken("user", text, moment_of(record))
            case "end":
                return spoken("agent", text, moment_of(record))
        return None
