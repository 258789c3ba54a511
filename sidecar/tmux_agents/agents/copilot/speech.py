"""Reads what was said in Copilot CLI's events."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence

from tmux_agents.agents.copilot.events import is_typed, own_type, prompt_of, start_of
from tmux_agents.agents.records import table_at, text_at, time_of
from tmux_agents.agents.speech import Labels, Opening, Said, Speech, spoken
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record, parse
from tmux_agents.host.line_scan import Damage, Noise


class CopilotSpeech(Speech):
    noise = Noise(rb'\{"type":"(?:tool|model|system|permission|hook|session)\.(?!task_complete)')

    def conversation_id(self, path: str) -> str:
        return os.path.basename(os.path.dirname(path))

    def opening(self, path: str) -> Opening | None:
        start = start_of(path)
        return Opening(as_path(table_at(start, "context").get("cwd"))) if start else None

    def labels(self, home: str, path: str) -> Labels:
        return Labels(branch=text_at(table_at(start_of(path), "context"), "branch"))

    def said_in(self, record: Record) -> Said | None:
        data = table_at(record, "data")
        match own_type(record):
            case "user.message" if is_typed(data):
                return spoken("user", text_at(data, "content") or "", time_of(record))
            case "assistant.message":
                return spoken("agent", text_at(data, "content") or "", time_of(record))
            case "session.task_complete":
                return spoken("agent", text_at(data, "summary") or "", time_of(record))
        return None

    def texts_of(self, line: bytes) -> bytes:
        return line if b'"session.task_complete"' in line else super().texts_of(line)

    def lines(self, paths: Sequence[str], damage: Damage) -> Iterator[bytes]:
        """Put the text of a long paste into its line, where a search looks first."""
        for line in super().lines(paths, damage):
            if b"<pasted_content" in line and (record := parse(line)):
                data = table_at(record, "data")
                data["content"] = prompt_of(data)
                yield json.dumps(record, ensure_ascii=False).encode(errors="replace")
            else:
                yield line
