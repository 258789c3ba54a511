"""Handles Copilot CLI's launch line and past conversations."""

from __future__ import annotations

import glob
import os
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Literal

from tmux_agents.agents.adapter import PastConversation, Setup
from tmux_agents.agents.copilot.events import start_of, translate
from tmux_agents.agents.copilot.records import CopilotRecords, is_held
from tmux_agents.agents.jsonc import object_or_empty
from tmux_agents.agents.records import ProcessStart, table_at, text_at
from tmux_agents.agents.tied import TiedAdapter
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.conversation import Entry, RunDetails
from tmux_agents.core.identify import last_value, options
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import Record
from tmux_agents.host.processes import ProcessTable

if TYPE_CHECKING:
    from tmux_agents.agents.metering import Metering
    from tmux_agents.agents.speech import Speech

_SKIPPING = {"--allow-all", "--allow-all-tools", "--yolo"}
_SCREEN_READER = (
    "tmux-agents cannot read Copilot CLI's screen-reader view, so it types nothing there; "
    "start it without --screen-reader and screenReader"
)


class CopilotCli(TiedAdapter):
    home_variable, default_home = "COPILOT_HOME", ".copilot"
    marker = "copilot"

    def records(self, launch: ProcessStart, table: ProcessTable, home: str) -> CopilotRecords:
        return CopilotRecords(self, launch, table, home)

    def holder(
        self, home: str, past: PastConversation, table: ProcessTable
    ) -> Literal["agent"] | None:
        return "agent" if is_held(os.path.dirname(past.path), table) else None

    def translate(self, record: Record) -> Iterable[Entry]:
        return translate(record)

    def header(self, path: str) -> tuple[str, str | None] | None:
        start = start_of(path)
        name = text_at(start, "sessionId")
        return (name, as_path(table_at(start, "context").get("cwd"))) if name else None

    def version(self, path: str) -> str | None:
        return text_at(start_of(path), "copilotVersion")

    @property
    def metering(self) -> Metering:
        from tmux_agents.agents.copilot.metering import CopilotMetering

        return CopilotMetering()

    def speech(self) -> Speech:
        from tmux_agents.agents.copilot.speech import CopilotSpeech

        return CopilotSpeech()

    def record_files(self, home: str, conversation: str = "*") -> Iterable[str]:
        folders = os.path.join(glob.escape(home), "session-state", conversation)
        return glob.iglob(os.path.join(folders, "events.jsonl"))

    def flagged(self, arguments: Sequence[str]) -> RunDetails:
        return RunDetails(
            model=last_value(arguments, "--model"),
            effort=last_value(arguments, "--reasoning-effort"),
            permissions="skip" if _SKIPPING.intersection(options(arguments)) else None,
        )

    def configured(self, setup: Setup) -> RunDetails:
        return RunDetails(model=setup.environment.get("COPILOT_MODEL"))

    def control_files(self, setup: Setup) -> Sequence[str]:
        return [os.path.join(setup.home, "settings.json")]

    def controls(self, setup: Setup, usual: Controls) -> Controls:
        [settings] = map(object_or_empty, self.control_files(setup))
        has_reader = "--screen-reader" in options(setup.arguments) or settings.get("screenReader")
        return usual.without_keys(_SCREEN_READER) if has_reader else usual
