"""Handles Cline's launch line and past conversations."""

from __future__ import annotations

import glob
import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from tmux_agents.agents.adapter import Adapter, PastConversation, Setup
from tmux_agents.agents.cline import session
from tmux_agents.agents.cline.records import STATES, ClineRecords
from tmux_agents.agents.records import ConversationFile, ProcessStart, text_at
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.conversation import RunDetails
from tmux_agents.core.identify import invocation, last_value
from tmux_agents.host.processes import ProcessTable

if TYPE_CHECKING:
    from tmux_agents.agents.metering import Metering
    from tmux_agents.agents.speech import Speech

_HUB = "--cline-hub-daemon"
_PERMISSIONS = {"true": "skip", "false": "ask"}


class Cline(Adapter):
    home_variable, default_home = "CLINE_DIR", ".cline"
    id_form = r"\d{13}_[0-9a-z]+"
    lines = session.Messages

    def records(self, launch: ProcessStart, table: ProcessTable, home: str) -> ClineRecords:
        named = last_value(launch.arguments, "--id") or ""
        return ClineRecords(launch, home, named if re.fullmatch(self.id_form, named) else None)

    def record_files(self, home: str, conversation: str = "*") -> Iterable[str]:
        folder = glob.escape(session.sessions_folder(home))
        paths = glob.iglob(session.messages_path(folder, conversation))
        return (path for path in paths if not session.is_subagents(path))

    def past(self, home: str, path: str) -> PastConversation | None:
        manifest = session.manifest_of(path)
        followed = ConversationFile(path, session.translate, self.lines)
        followed.read()
        if followed.conversation.turn is None:
            return None
        name, cwd = os.path.basename(os.path.dirname(path)), text_at(manifest, "cwd")
        is_scripted = manifest.get("interactive") is False
        return PastConversation(name, path, cwd, followed.conversation, is_scripted=is_scripted)

    def holder(
        self, home: str, past: PastConversation, table: ProcessTable
    ) -> Literal["agent"] | None:
        """Its manifest names the process that began it. One that resumed it has the flag."""
        manifest = session.manifest_of(past.path)
        began = manifest.get("pid") if manifest.get("status") in STATES else None
        for pid in table.pids():
            called = invocation(table.argv(pid))
            # The hub outlives the Clines whose turns it has run.
            if not (called and called.path.endswith("cline")) or _HUB in called.arguments:
                continue
            if pid == began or last_value(called.arguments, "--id") == past.id:
                return "agent"
        return None

    @property
    def metering(self) -> Metering:
        from tmux_agents.agents.cline.metering import ClineMetering

        return ClineMetering()

    def speech(self) -> Speech:
        from tmux_agents.agents.cline.speech import ClineSpeech

        return ClineSpeech()

    def flagged(self, arguments: Sequence[str]) -> RunDetails:
        return RunDetails(
            model=last_value(arguments, "-m", "--model"),
            effort=last_value(arguments, "--thinking"),
            permissions=_PERMISSIONS.get(last_value(arguments, "--auto-approve") or ""),
        )

    def configured(self, setup: Setup) -> RunDetails:
        """Without a flag, it runs every tool unasked."""
        return RunDetails(permissions="skip")

    def controls(self, setup: Setup, usual: Controls) -> Controls:
        """A long reply takes its spinner off the screen while it is still being written."""
        return replace(usual, hides_turns=True)
