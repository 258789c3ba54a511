"""Handles pi's launch line, settings and past conversations."""

from __future__ import annotations

import glob
import json
import os
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING

from tmux_agents.agents.adapter import LaunchExtras, Setup
from tmux_agents.agents.pi.keybindings import bindings_file, rebound_controls
from tmux_agents.agents.pi.session import translate
from tmux_agents.agents.records import text_at
from tmux_agents.agents.tied import TiedAdapter
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.conversation import Entry, RunDetails
from tmux_agents.core.identify import last_value
from tmux_agents.core.recipe import McpServer
from tmux_agents.host.installation import CONF
from tmux_agents.host.json_lines import Record, first_record

if TYPE_CHECKING:
    from tmux_agents.agents.metering import Metering
    from tmux_agents.agents.speech import Speech


class Pi(TiedAdapter):
    home_variable, default_home = "PI_CODING_AGENT_DIR", ".pi/agent"
    marker = "/pi"
    loads_late = False

    def named(self, arguments: Sequence[str]) -> str | None:
        name = last_value(arguments, "--session", "--session-id")
        return name if name and re.fullmatch(self.id_form, name) else None

    def translate(self, record: Record) -> Iterable[Entry]:
        return translate(record)

    def header(self, path: str) -> tuple[str, str | None] | None:
        first = first_record(path) or {}
        name = text_at(first, "id") if first.get("type") == "session" else None
        return (name, text_at(first, "cwd")) if name else None

    @property
    def metering(self) -> Metering:
        from tmux_agents.agents.pi.metering import PiMetering

        return PiMetering()

    def speech(self) -> Speech:
        from tmux_agents.agents.pi.speech import PiSpeech

        return PiSpeech()

    def record_files(self, home: str, conversation: str = "*") -> Iterable[str]:
        name = f"*_{conversation}.jsonl"
        return glob.iglob(os.path.join(glob.escape(home), "sessions", "*", name))

    def flagged(self, arguments: Sequence[str]) -> RunDetails:
        model, effort = last_value(arguments, "--model"), last_value(arguments, "--thinking")
        return RunDetails(model=model, effort=effort)

    def configured(self, setup: Setup) -> RunDetails:
        """Report that permissions are skipped, since pi runs every command without asking."""
        return RunDetails(permissions="skip")

    def control_files(self, setup: Setup) -> Sequence[str]:
        return [bindings_file(setup)]

    def controls(self, setup: Setup, usual: Controls) -> Controls:
        return rebound_controls(setup, usual)

    def allowed(
        self, tools: Sequence[str], servers: Mapping[str, McpServer]
    ) -> tuple[Sequence[str], Sequence[str]]:
        """Add the MCP tools that need no approval to a role's tools.

        pi's `--tools` also hides an extension's tools, and version 0.73 takes no patterns.
        """
        approved = [f"{name}_{tool}" for name, each in servers.items() for tool in each.approved]
        listed = list(dict.fromkeys([*tools, *approved]))
        return listed, [
            f"pi hides the tools of {name}; add each to the role's tools as {name}_TOOL"
            for name in servers
            if not any(tool.startswith(f"{name}_") for tool in listed)
        ]

    def additions(
        self, servers: Mapping[str, McpServer], environment: Mapping[str, str]
    ) -> LaunchExtras:
        listed = {
            name: {"command": [server.command, *server.args], "env": server.env}
            for name, server in servers.items()
        }
        flags = ["--extension", os.path.join(CONF, "extensions", "pi.js")]
        return LaunchExtras(flags, {"TMUX_AGENTS_MCP": json.dumps(listed)}, with_tools=True)
