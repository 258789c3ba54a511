"""Reads what was said in the runner's record, which has each prompt and each turn's last reply."""

from __future__ import annotations

from tmux_agents.agents.nfx.record import moment_of
from tmux_agents.agents.records import text_at
from tmux_agents.agents.speech import Said, Speech, spoken
from tmux_agents.host.json_lines import Record


class NfxSpeech(Speech):
    def said_in(self, record: Record) -> Said | None:
        text = text_at(record, "text") or ""
        match record.get("t"):
            case "prompt":
                return spoken("user", text, moment_of(record))
            case "end":
                return spoken("agent", text, moment_of(record))
        return None
