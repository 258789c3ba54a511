"""Finds the settings that one run of Claude Code has, among its files and flags."""

from __future__ import annotations

import contextlib
import glob
import os

from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.records import table_at
from tmux_agents.agents.settings_file import read_json
from tmux_agents.agents.system_paths import managed_folder
from tmux_agents.core.errors import Failure
from tmux_agents.core.identify import last_value, options
from tmux_agents.host.json_lines import Record, parse


def settings_files(setup: Setup) -> list[str]:
    return [source for source in _sources(setup) if not _is_inline(source)]


class Settings:
    """The settings of every source. Claude Code skips a file that it cannot parse."""

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        self._layers: list[Record] = []
        for source in _sources(setup):
            with contextlib.suppress(Failure):
                layer = parse(os.fsencode(source)) if _is_inline(source) else read_json(source)
                self._layers.append(layer or {})

    def get(self, *path: str) -> object:
        """Return the value from the strongest source that has one, or None."""
        *tables, key = path
        values = (table_at(layer, *tables).get(key) for layer in self._layers)
        return next((value for value in values if value is not None), None)

    def variable(self, name: str) -> object:
        """Return an environment variable's value. The settings can set these too."""
        return self.get("env", name) or self._setup.environment.get(name) or None

    def is_on(self, flag: str, variable: str, *path: str) -> bool:
        """Return whether a mode is turned on by its flag, its variable or its setting."""
        if flag in options(self._setup.arguments):
            return True
        if value := self.variable(variable):
            return str(value).lower() in ("1", "true", "yes", "on")
        return bool(path) and self.get(*path) is True


def _sources(setup: Setup) -> list[str]:
    """List the files, and any JSON given as a flag. The strongest comes first."""
    given = last_value(setup.arguments, "--settings")
    if given and not _is_inline(given):
        given = os.path.join(setup.cwd or "/", given)
    usual = {
        "local": setup.cwd and f"{setup.cwd}/.claude/settings.local.json",
        "project": setup.cwd and f"{setup.cwd}/.claude/settings.json",
        "user": f"{setup.home}/settings.json",
    }
    wanted = last_value(setup.arguments, "--setting-sources")
    wanted = "" if "--restricted" in options(setup.arguments) else wanted
    chosen = [path for name, path in usual.items() if wanted is None or name in wanted]
    stem = os.path.join(managed_folder(linux="claude-code", mac="ClaudeCode"), "managed-settings")
    managed = [*sorted(glob.glob(f"{stem}.d/*.json"), reverse=True), f"{stem}.json"]
    return [source for source in (*managed, given, *chosen) if source]


def _is_inline(source: str) -> bool:
    return source.lstrip().startswith("{")
