"""Tells whether Gemini CLI's settings let it run any shell command without asking."""

from __future__ import annotations

import contextlib
import glob
import os
from collections.abc import Iterator
from pathlib import Path

from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.gemini.settings_layers import SETTINGS
from tmux_agents.agents.gemini_family import listed_values
from tmux_agents.agents.records import table_at, tables_at
from tmux_agents.agents.settings_file import read_settings
from tmux_agents.core.errors import Failure
from tmux_agents.host.json_lines import Record

_SHELL = {"run_shell_command", "ShellTool", "*"}
# A rule with any of these keys covers only some calls.
_NARROWING = {"commandPrefix", "commandRegex", "argsPattern", "mcpName", "subagent"}


def configured_permissions(setup: Setup) -> str | None:
    """Return `skip`, or None. An extension's policies may allow more, so `ask` is never sure."""
    settings = SETTINGS.merged(setup)
    allowed = _words(table_at(settings, "tools").get("allowed"))
    allowed += listed_values(setup.arguments, "--allowed-tools")
    if _SHELL.intersection(allowed) or any(map(_allows_shell, _rules(setup, settings))):
        return "skip"
    return None


def _rules(setup: Setup, settings: Record) -> Iterator[Record]:
    named = listed_values(setup.arguments, "--policy") or _words(settings.get("policyPaths"))
    for place in named or [os.path.join(setup.home, ".gemini", "policies")]:
        path = os.path.join(setup.cwd or "", place.replace("~/", f"{setup.home}/", 1))
        for file in glob.glob(os.path.join(glob.escape(path), "*.toml")) or [path]:
            with contextlib.suppress(Failure, ValueError):
                yield from tables_at(read_settings(Path(file), dict), "rule")


def _allows_shell(rule: Record) -> bool:
    return (
        rule.get("decision") == "allow"
        and not _SHELL.isdisjoint(_words(rule.get("toolName")))
        and _NARROWING.isdisjoint(rule)
        and "default" in _words(rule.get("modes", "default"))
    )


def _words(value: object) -> list[str]:
    values = value if isinstance(value, list) else [value]
    return [word for word in values if isinstance(word, str)]
