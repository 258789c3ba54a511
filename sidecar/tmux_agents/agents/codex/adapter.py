"""Handles Codex's launch line, settings, models and past conversations."""

from __future__ import annotations

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Literal

from tmux_agents.agents.adapter import Adapter, Catalog, LaunchExtras, PastConversation, Setup
from tmux_agents.agents.codex.config_layers import config_files, overrides, settings_of
from tmux_agents.agents.codex.daemon import daemon_pid
from tmux_agents.agents.codex.keymap import remapped_controls
from tmux_agents.agents.codex.records import CodexRecords, thread_names
from tmux_agents.agents.codex.rollout import open_thread, own_entries, permissions_of
from tmux_agents.agents.codex.rollout_names import rollouts_of
from tmux_agents.agents.records import ProcessStart, Translate, table_at, text_at
from tmux_agents.core.action_rules import Controls
from tmux_agents.core.conversation import RunDetails
from tmux_agents.core.errors import Failure
from tmux_agents.core.identify import flag_values, last_value, options
from tmux_agents.core.recipe import McpServer
from tmux_agents.host.json_lines import JsonLines, Record, first_record, parse
from tmux_agents.host.processes import ProcessTable

if TYPE_CHECKING:
    from tmux_agents.agents.metering import Metering
    from tmux_agents.agents.speech import Speech

_BYPASS = {"--dangerously-bypass-approvals-and-sandbox", "--yolo"}


class Codex(Adapter):
    home_variable, default_home = "CODEX_HOME", ".codex"
    thread_variable = "CODEX_THREAD_ID"
    quota_needle = b'"used_percent"'

    def records(self, launch: ProcessStart, table: ProcessTable, home: str) -> CodexRecords:
        return CodexRecords(launch, table, home)

    def flagged(self, arguments: Sequence[str]) -> RunDetails:
        settings = overrides(arguments) | _flags(arguments)
        details = _run_details(settings)
        if settings.get("approval_policy") == "never" and "sandbox_mode" not in settings:
            # Its config decides whether there is a sandbox, and `configured` reads that.
            return replace(details, permissions=None)
        return details

    def configured(self, setup: Setup) -> RunDetails:
        try:
            settings = settings_of(setup) | _flags(setup.arguments)
        except Failure:
            return RunDetails()
        # Another machine's server has settings of its own.
        is_elsewhere = flag_values(setup.arguments, "--remote") or "--cloud" in setup.arguments
        return _run_details({} if is_elsewhere else {"approval_policy": "on-request"} | settings)

    def account(self, setup: Setup) -> Sequence[object]:
        try:
            settings = settings_of(setup)
        except Failure:
            settings = {}
        name = text_at(settings, "model_provider") or "openai"
        key = text_at(table_at(settings, "model_providers", name), "env_key")
        elsewhere = last_value(setup.arguments, "--remote"), "--oss" in options(setup.arguments)
        return [name, key and setup.environment.get(key), *elsewhere]

    def control_files(self, setup: Setup) -> Sequence[str]:
        return config_files(setup)

    def controls(self, setup: Setup, usual: Controls) -> Controls:
        try:
            settings = settings_of(setup)
        except Failure as failure:
            # The cause is left out, as it can quote the file.
            place = str(failure).partition(": ")[0]
            return replace(usual, notice=f"{place} cannot be read, so default keys are assumed")
        tui = table_at(settings, "tui")
        # While 0.144 streams a reply, only the spinner in its default title shows the turn.
        hides_turns = tui.get("animations") is False or "terminal_title" in tui
        return replace(remapped_controls(settings, usual), hides_turns=hides_turns)

    def text_value(self, text: str) -> str:
        return _toml(text)

    def additions(
        self, servers: Mapping[str, McpServer], environment: Mapping[str, str]
    ) -> LaunchExtras:
        words = []
        for name, server in servers.items():
            table: Record = {"command": server.command, "args": server.args, "env": server.env}
            table["tools"] = {tool: {"approval_mode": "approve"} for tool in server.approved}
            table |= {"tool_timeout_sec": server.patience} if server.patience else {}
            words += ["-c", f"mcp_servers.{name}={_toml(table)}"]
        return LaunchExtras(words, with_tools=True)

    def catalog(self, run: Callable[[Sequence[str]], str | None]) -> Catalog | None:
        offered = _models(run(["debug", "models"]))
        bundled = _models(run(["debug", "models", "--bundled"]))
        # When offline, `debug models` silently prints the bundled list.
        complete = bool(offered and bundled and offered != bundled)
        return Catalog(offered or bundled, complete) if offered or bundled else None

    @property
    def metering(self) -> Metering:
        from tmux_agents.agents.codex.metering import CodexMetering

        return CodexMetering()

    def speech(self) -> Speech:
        from tmux_agents.agents.codex.speech import CodexSpeech

        return CodexSpeech()

    def record_files(self, home: str, conversation: str = "*") -> Iterable[str]:
        return rollouts_of(home, conversation)

    def past(self, home: str, path: str) -> PastConversation | None:
        thread = open_thread(path)
        if thread is None or thread.root != thread.id:
            return None
        thread.file.read()
        name = thread_names(JsonLines(os.path.join(home, "session_index.jsonl"))).get(thread.id)
        conversation = thread.file.conversation.after(RunDetails(title=name))
        return PastConversation(thread.id, path, thread.cwd, conversation)

    def translator(self, path: str) -> Translate:
        return own_entries(first_record(path) or {})

    def holder(
        self, home: str, past: PastConversation, table: ProcessTable
    ) -> Literal["agent", "daemon"] | None:
        programs = ((pid, table.argv(pid)) for pid in table.pids())
        holders = {
            pid
            for pid, argv in programs
            # Under the daemon, a Codex that resumed it has no file open, but has the id as an
            # argument. So has a fork, which has only read it.
            if "codex" in "".join(argv[:1])
            and ((past.id in argv and "fork" not in argv) or past.path in table.written_files(pid))
        }
        if holders - {daemon_pid(home)}:
            return "agent"
        return "daemon" if holders else None

    def through_daemon(self, arguments: Sequence[str]) -> list[str]:
        pairs = zip(("", *arguments), arguments, strict=False)
        return [word for before, word in pairs if "-c" not in (before, word)]


def _flags(arguments: Sequence[str]) -> Record:
    """Return the settings that flags of their own give."""
    flags = {
        "model": last_value(arguments, "-m", "--model"),
        "approval_policy": last_value(arguments, "-a", "--ask-for-approval"),
        "sandbox_mode": last_value(arguments, "-s", "--sandbox"),
    }
    settings: Record = {key: value for key, value in flags.items() if value}
    if _BYPASS.intersection(options(arguments)):
        settings |= {"approval_policy": "never", "sandbox_mode": "danger-full-access"}
    elif "--approve-for-me" in options(arguments):
        settings |= {"approval_policy": "on-request", "approvals_reviewer": "auto"}
    return settings


def _run_details(settings: Record) -> RunDetails:
    sandbox = settings.get("sandbox_mode") or settings.get("default_permissions")
    return RunDetails(
        model=text_at(settings, "model"),
        effort=text_at(settings, "model_reasoning_effort"),
        permissions=permissions_of(settings, str(sandbox)),
    )


def _models(output: str | None) -> dict[str, list[str]]:
    try:
        models = (parse((output or "").encode()) or {})["models"]
        return {
            model["slug"]: [level["effort"] for level in model["supported_reasoning_levels"]]
            for model in sorted(models, key=lambda model: model.get("priority", 0))
        }
    except (KeyError, TypeError, AttributeError):
        return {}


def _toml(value: object) -> str:
    """Write a value as TOML.

    JSON's strings and arrays are valid TOML if nothing is escaped as a surrogate.
    """
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{_toml(k)} = {_toml(v)}" for k, v in value.items()) + "}"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
