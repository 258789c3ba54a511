"""Reads what was said in Cline's messages."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator, Sequence

from tmux_agents.agents.cline import session
from tmux_agents.agents.records import content_text, moment_at
from tmux_agents.agents.speech import Opening, Said, Speech, spoken
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record
from tmux_agents.host.line_scan import Damage


class ClineSpeech(Speech):
    def conversation_id(self, path: str) -> str:
        return os.path.basename(os.path.dirname(path))

    def opening(self, path: str) -> Opening | None:
        manifest = session.manifest_of(path)
        return Opening(as_path(manifest.get("cwd"))) if manifest else None

    def said_in(self, record: Record) -> Said | None:
        at = moment_at(record, "ts", 1000)
        if record.get("role") == "assistant" and not session.is_error(record):
            return spoken("agent", content_text(record.get("content")), at)
        return spoken("user", session.typed_in(record) or "", at)

    def lines(self, paths: Sequence[str], damage: Damage) -> Iterator[bytes]:
        """Make a line of each message, since the file is one object."""
        for path in paths:
            try:
                for message in filter(self.said_in, session.all_messages(path)):
                    yield json.dumps(message, ensure_ascii=False).encode(errors="replace")
            except OSError:
                damage.files.add(path)
