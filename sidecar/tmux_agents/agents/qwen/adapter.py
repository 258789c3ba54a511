"""Handles Qwen Code's launch line, settings and past conversations."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

from tmux_agents.agents.adapter import PastConversation, Setup
from tmux_agents.agents.gemini_family import SettingsLayers, approval_flags, listed_values
from tmux_agents.agents.jsonc import merged
from tmux_agents.agents.qwen.records import QwenRecords, open_conversations
from tmux_agents.agents.qwen.session import translate
from tmux_agents.agents.records import ProcessStart, table_at, text_at
from tmux_agents.agents.tied import TiedAdapter
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.conversation import Entry, RunDetails
from tmux_agents.core.identify import options
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record, first_record
from tmux_agents.host.processes import ProcessTable

if TYPE_CHECKING:
    from tmux_agents.agents.metering import Metering
    from tmux_agents.agents.speech import Speech

_SETTINGS = SettingsLayers("QWEN_CODE", "qwen-code", "QwenCode", in_home="", in_project=".qwen")
_MODES = {"default": "ask", "plan": "ask", "auto-edit": "auto", "auto": "auto", "yolo": "skip"}
_ANY_COMMAND = re.compile(r"(Bash|Shell|ShellTool|run_shell_command)(\(\*?\))?")
_SCREEN_READER = (
    "tmux-agents cannot read Qwen Code's screen-reader view, so it types nothing there; "
    "start it without --screen-reader and ui.accessibility.screenReader"
)


class QwenCode(TiedAdapter):
    home_variable, default_home = "QWEN_HOME", ".qwen"
    marker = "qwen"
    loads_late = False

    def named(self, arguments: Sequence[str]) -> str | None:
        return None if "--fork-session" in options(arguments) else super().named(arguments)

    def records(self, launch: ProcessStart, table: ProcessTable, home: str) -> QwenRecords:
        return QwenRecords(self, launch, table, home)

    def holder(
        self, home: str, past: PastConversation, table: ProcessTable
    ) -> Literal["agent"] | None:
        return "agent" if past.id in open_conversations(home, table) else None

    def translate(self, record: Record) -> Iterable[Entry]:
        return translate(record)

    def header(self, path: str) -> tuple[str, str | None] | None:
        first = first_record(path) or {}
        name = text_at(first, "sessionId")
        return (name, as_path(first.get("cwd"))) if name else None

    @property
    def metering(self) -> Metering:
        from tmux_agents.agents.qwen.metering import QwenMetering

        return QwenMetering()

    def speech(self) -> Speech:
        from tmux_agents.agents.qwen.speech import QwenSpeech

        return QwenSpeech()

    def record_files(self, home: str, conversation: str = "*") -> Iterable[str]:
        folders = os.path.join(glob.escape(home), "projects", "*", "chats")
        return glob.iglob(os.path.join(folders, f"{conversation}.jsonl"))

    def flagged(self, arguments: Sequence[str]) -> RunDetails:
        return approval_flags(arguments, _MODES)

    def configured(self, setup: Setup) -> RunDetails:
        """An extension may allow more than the settings do, so `ask` is never sure."""
        layers = _SETTINGS.each(setup)
        settings = merged(layers)
        tools = table_at(settings, "tools")
        flagged = listed_values(setup.arguments, "--allowed-tools")
        # The rules of all files add up.
        own = [table_at(each, "permissions").get("allow") for each in layers]
        lists = (each for each in (flagged, tools.get("allowed"), *own) if isinstance(each, list))
        allows = any(_ANY_COMMAND.fullmatch(str(rule).strip()) for each in lists for rule in each)
        level = "skip" if allows else _MODES.get(text_at(tools, "approvalMode") or "")
        model = text_at(table_at(settings, "model"), "name")
        permissions = None if level == "ask" else level
        return RunDetails(model=model, permissions=permissions, always_skips=allows)

    def control_files(self, setup: Setup) -> Sequence[str]:
        return _SETTINGS.files(setup)

    def controls(self, setup: Setup, usual: Controls) -> Controls:
        return usual.without_keys(_SCREEN_READER) if _SETTINGS.has_screen_reader(setup) else usual
