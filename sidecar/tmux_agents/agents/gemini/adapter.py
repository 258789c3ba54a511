"""Handles Gemini CLI's launch line and past conversations."""

from __future__ import annotations

import contextlib
import glob
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from tmux_agents.agents.gemini.session import GeminiMetering, translate
from tmux_agents.agents.records import text_at
from tmux_agents.agents.tied import TiedAdapter
from tmux_agents.core.conversation import Entry, RunDetails
from tmux_agents.core.identify import last_value, options
from tmux_agents.host.json_lines import Record, first_record

_PERMISSIONS = {"default": "ask", "plan": "ask", "auto_edit": "auto", "yolo": "skip"}


class GeminiCli(TiedAdapter):
    # This names the folder that holds `.gemini`.
    home_variable, default_home = "GEMINI_CLI_HOME", ""
    metering = GeminiMetering()
    marker = "gemini"

    def named(self, arguments: Sequence[str]) -> str | None:
        name = last_value(arguments, "--session-id", "--resume", "-r")
        return name if name and re.fullmatch(self.id_form, name) else None

    def translate(self, record: Record) -> Iterable[Entry]:
        return translate(record)

    def header(self, path: str) -> tuple[str, str | None] | None:
        first, cwd = first_record(path) or {}, None
        with contextlib.suppress(OSError):
            cwd = os.fsdecode(Path(path).parent.with_name(".project_root").read_bytes()).strip()
        name = text_at(first, "sessionId")
        return (name, cwd) if name and first.get("kind") != "subagent" else None

    def record_files(self, home: str, conversation: str = "*") -> Iterable[str]:
        folders = os.path.join(glob.escape(home), ".gemini", "tmp", "*", "chats")
        for path in glob.iglob(os.path.join(folders, f"session-*-{conversation[:8]}.jsonl")):
            if conversation == "*" or (first_record(path) or {}).get("sessionId") == conversation:
                yield path

    def flagged(self, arguments: Sequence[str]) -> RunDetails:
        skips = not {"-y", "--yolo"}.isdisjoint(options(arguments))
        mode = "yolo" if skips else last_value(arguments, "--approval-mode")
        model = last_value(arguments, "-m", "--model")
        return RunDetails(model=model, permissions=_PERMISSIONS.get(mode or ""))
