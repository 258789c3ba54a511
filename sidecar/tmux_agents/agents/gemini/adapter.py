"""Handles Gemini CLI's launch line, settings and past conversations."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.gemini.keybindings import bindings_file, rebound_controls
from tmux_agents.agents.gemini.permissions import configured_permissions
from tmux_agents.agents.gemini.session import project_root, translate
from tmux_agents.agents.gemini.settings_layers import SETTINGS
from tmux_agents.agents.gemini.trust import RecordsAfterTrust
from tmux_agents.agents.gemini_family import approval_flags
from tmux_agents.agents.records import ProcessStart, text_at
from tmux_agents.agents.tied import TiedAdapter, TiedRecords
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.conversation import Entry, RunDetails
from tmux_agents.core.identify import last_value
from tmux_agents.host.json_lines import JsonLines, Record, first_record
from tmux_agents.host.processes import ProcessTable

if TYPE_CHECKING:
    from tmux_agents.agents.metering import Metering
    from tmux_agents.agents.speech import Speech

_PERMISSIONS = {"default": "ask", "plan": "ask", "auto_edit": "auto", "yolo": "skip"}
# Only an imported conversation's file is named for the time in milliseconds.
_IMPORTED = re.compile(r"session-(\d{13})-\w+\.jsonl")
_HEAD = 1 << 16
_SCREEN_READER = (
    "tmux-agents cannot read Gemini CLI's screen-reader view, so it types nothing there; "
    "start it without --screen-reader and ui.accessibility.screenReader"
)


class GeminiCli(TiedAdapter):
    # This names the folder that holds `.gemini`.
    home_variable, default_home = "GEMINI_CLI_HOME", ""
    marker = "gemini"

    def forked(self, arguments: Sequence[str]) -> str | None:
        return last_value(arguments, "--session-file")

    def copies(self, home: str, original: str) -> Iterable[tuple[float, str]]:
        for path in self.record_files(home):
            if imported := _IMPORTED.fullmatch(os.path.basename(path)):
                first = JsonLines(path, 0).read(_HEAD)[:2]
                if first[1:] and first[1].get("content") == f"Imported session from {original}":
                    yield int(imported[1]) / 1000, text_at(first[0], "sessionId") or ""

    def records(self, launch: ProcessStart, table: ProcessTable, home: str) -> TiedRecords:
        if launch.cwd is None:
            return super().records(launch, table, home)
        setup = Setup(home, launch.cwd, launch.arguments, table.environment(launch.pid))
        return RecordsAfterTrust(self, launch, setup)

    def translate(self, record: Record) -> Iterable[Entry]:
        return translate(record)

    def header(self, path: str) -> tuple[str, str | None] | None:
        first = first_record(path) or {}
        name = text_at(first, "sessionId")
        return (name, project_root(path)) if name and first.get("kind") != "subagent" else None

    @property
    def metering(self) -> Metering:
        from tmux_agents.agents.gemini.metering import GeminiMetering

        return GeminiMetering()

    def speech(self) -> Speech:
        from tmux_agents.agents.gemini.speech import GeminiSpeech

        return GeminiSpeech()

    def record_files(self, home: str, conversation: str = "*") -> Iterable[str]:
        folders = os.path.join(glob.escape(home), ".gemini", "tmp", "*", "chats")
        for path in glob.iglob(os.path.join(folders, f"session-*-{conversation[:8]}.jsonl")):
            if conversation == "*" or (first_record(path) or {}).get("sessionId") == conversation:
                yield path

    def flagged(self, arguments: Sequence[str]) -> RunDetails:
        return approval_flags(arguments, _PERMISSIONS)

    def configured(self, setup: Setup) -> RunDetails:
        level = configured_permissions(setup)
        return RunDetails(permissions=level, always_skips=level == "skip")

    def control_files(self, setup: Setup) -> Sequence[str]:
        return [bindings_file(setup), *SETTINGS.files(setup)]

    def controls(self, setup: Setup, usual: Controls) -> Controls:
        if SETTINGS.has_screen_reader(setup):
            return usual.without_keys(_SCREEN_READER)
        return rebound_controls(setup, usual)
