"""Handles Claude Code's launch line, settings and past conversations."""

from __future__ import annotations

import glob
import json
import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from tmux_agents.agents.adapter import Adapter, LaunchExtras, PastConversation, Setup
from tmux_agents.agents.claude.keybindings import bindings_file, rebound_controls
from tmux_agents.agents.claude.records import ClaudeRecords, status_files
from tmux_agents.agents.claude.settings_layers import Settings, settings_files
from tmux_agents.agents.claude.transcript import PERMISSIONS, translate
from tmux_agents.agents.records import ConversationFile, ProcessStart, Translate, text_at
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.conversation import Entry, RunDetails
from tmux_agents.core.identify import last_value, options
from tmux_agents.core.recipe import McpServer
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import JsonLines, Record
from tmux_agents.host.processes import ProcessTable

if TYPE_CHECKING:
    from tmux_agents.agents.metering import Metering
    from tmux_agents.agents.speech import Speech

# Unless this is 0, an MCP call moves to the background after 120 s, and the model goes on without
# its result.
_BACKGROUND_AFTER = "CLAUDE_CODE_MCP_AUTO_BACKGROUND_MS"

_ACCOUNT_VARIABLES = (
    "ANTHROPIC_API_KEY",
    "ANTHROPIC_AUTH_TOKEN",
    "ANTHROPIC_BASE_URL",
    "CLAUDE_CODE_OAUTH_TOKEN",
    "CLAUDE_CODE_USE_BEDROCK",
    "CLAUDE_CODE_USE_FOUNDRY",
    "CLAUDE_CODE_USE_VERTEX",
)
_SCREEN_READER = (
    "in screen reader mode its input line cannot be told from a shell's, so it gets no keys; "
    "start it without that mode to send it messages"
)


class ClaudeCode(Adapter):
    home_variable, default_home = "CLAUDE_CONFIG_DIR", ".claude"
    quota_needle = b'"quotaLimits"'
    reload_seconds = 3.0

    def records(self, launch: ProcessStart, table: ProcessTable, home: str) -> ClaudeRecords:
        return ClaudeRecords(launch, home)

    def flagged(self, arguments: Sequence[str]) -> RunDetails:
        skips = "--dangerously-skip-permissions" in options(arguments)
        mode = last_value(arguments, "--permission-mode")
        return RunDetails(
            model=last_value(arguments, "--model"),
            effort=last_value(arguments, "--effort"),
            permissions="skip" if skips else PERMISSIONS.get(mode or ""),
        )

    def configured(self, setup: Setup) -> RunDetails:
        # The default depends on the version and the account.
        mode = Settings(setup).get("permissions", "defaultMode")
        return RunDetails(permissions=PERMISSIONS.get(str(mode)))

    def account(self, setup: Setup) -> Sequence[object]:
        settings = Settings(setup)
        return [settings.get("apiKeyHelper"), *map(settings.variable, _ACCOUNT_VARIABLES)]

    def control_files(self, setup: Setup) -> Sequence[str]:
        return [bindings_file(setup), *settings_files(setup)]

    def controls(self, setup: Setup, usual: Controls) -> Controls:
        settings = Settings(setup)
        if settings.is_on("--ax-screen-reader", "CLAUDE_AX_SCREEN_READER", "axScreenReader"):
            return usual.without_keys(_SCREEN_READER)
        if settings.get("statusLine", "hideVimModeIndicator") is True:
            # The screen does not say whether the first Escape only leaves insert mode.
            usual = replace(usual, stop=replace(usual.stop, interrupt=usual.stop.interrupt * 2))
        if settings.is_on("--safe-mode", "CLAUDE_CODE_SAFE_MODE"):
            return usual
        return rebound_controls(setup, usual)

    def additions(
        self, servers: Mapping[str, McpServer], environment: Mapping[str, str]
    ) -> LaunchExtras:
        listed = {
            name: {"command": server.command, "args": server.args, "env": server.env}
            | ({"timeout": server.patience * 1000} if server.patience else {})
            for name, server in servers.items()
        }
        approved = [f"mcp__{name}__{tool}" for name, s in servers.items() for tool in s.approved]
        # Join the values with `=`, since these flags would otherwise swallow a following prompt.
        flags = [f"--mcp-config={json.dumps({'mcpServers': listed})}"]
        if approved:
            flags.append(f"--allowedTools={','.join(approved)}")
        variables = {} if _BACKGROUND_AFTER in environment else {_BACKGROUND_AFTER: "0"}
        return LaunchExtras(flags, variables, with_tools=True)

    @property
    def metering(self) -> Metering:
        from tmux_agents.agents.claude.metering import ClaudeMetering

        return ClaudeMetering()

    def speech(self) -> Speech:
        from tmux_agents.agents.claude.speech import ClaudeSpeech

        return ClaudeSpeech()

    def record_files(self, home: str, conversation: str = "*") -> Iterable[str]:
        return glob.iglob(os.path.join(glob.escape(home), "projects", "*", f"{conversation}.jsonl"))

    def past(self, home: str, path: str) -> PastConversation | None:
        first = next((r for r in JsonLines(path, 0).read() if r.get("type") == "user"), None)
        if first is None:
            return None
        last_cwd = moved_to = None

        def noting_places(record: Record) -> Iterable[Entry]:
            nonlocal last_cwd, moved_to
            if record.get("type") == "assistant":
                last_cwd, moved_to = as_path(record.get("cwd")), None
            # Claude removes its own worktree as it quits, if that has no changes, and notes this.
            moved_to = as_path(record.get("relocatedCwd")) or moved_to
            return translate(record)

        followed = ConversationFile(path, noting_places)
        followed.read()
        cwd, is_scripted = text_at(first, "cwd"), str(first.get("entrypoint")).startswith("sdk")
        return PastConversation(
            Path(path).stem, path, cwd, followed.conversation, last_cwd, moved_to, is_scripted
        )

    def translator(self, path: str) -> Translate:
        return translate

    def holder(
        self, home: str, past: PastConversation, table: ProcessTable
    ) -> Literal["agent"] | None:
        for status in status_files(home):
            pid = status.get("pid")
            process = table.get(pid) if isinstance(pid, int) else None
            began = status.get("startedAt")
            # A status file outlives SIGKILL, and its pid may belong to another process by now.
            wrote_it = (
                process and isinstance(began, int) and table.started(process) < began / 1e3 + 2
            )
            if wrote_it and status.get("sessionId") == past.id:
                return "agent"
        return None
