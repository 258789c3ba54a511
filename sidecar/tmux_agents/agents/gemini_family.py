"""The flags and the settings files that Gemini CLI and its fork Qwen Code have in common."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.jsonc import merged, object_or_empty
from tmux_agents.agents.records import table_at
from tmux_agents.agents.system_paths import managed_folder
from tmux_agents.core.conversation import RunDetails
from tmux_agents.core.identify import flag_values, last_value, options
from tmux_agents.host.json_lines import Record


@dataclass(frozen=True)
class SettingsLayers:
    """Where one of these agents keeps its settings."""

    # How the variables start that move the system's files, and the names of the system's folder.
    prefix: str
    linux: str
    mac: str
    # The folder of `settings.json`, under the config folder and under the working directory.
    in_home: str
    in_project: str

    def files(self, setup: Setup) -> list[str]:
        """List the files from the weakest to the strongest."""
        usual = os.path.join(managed_folder(linux=self.linux, mac=self.mac), "settings.json")
        system = setup.environment.get(f"{self.prefix}_SYSTEM_SETTINGS_PATH") or usual
        defaults = setup.environment.get(f"{self.prefix}_SYSTEM_DEFAULTS_PATH")
        defaults = defaults or os.path.join(os.path.dirname(system), "system-defaults.json")
        folders = ((setup.home, self.in_home), (setup.cwd, self.in_project))
        own = (os.path.join(top, name, "settings.json") for top, name in folders if top)
        return [defaults, *own, system]

    def each(self, setup: Setup) -> list[Record]:
        # The agent itself says what is wrong with a broken file.
        return [object_or_empty(path) for path in self.files(setup)]

    def merged(self, setup: Setup) -> Record:
        return merged(self.each(setup))

    def has_screen_reader(self, setup: Setup) -> bool:
        is_set = table_at(self.merged(setup), "ui", "accessibility").get("screenReader")
        return "--screen-reader" in options(setup.arguments) or bool(is_set)


def listed_values(arguments: Sequence[str], flag: str) -> list[str]:
    """Return the values of a flag that may be repeated, and that takes a list with commas."""
    return [word.strip() for value in flag_values(arguments, flag) for word in value.split(",")]


def approval_flags(arguments: Sequence[str], levels: Mapping[str, str]) -> RunDetails:
    """Return the model and the permissions of a launch line, given each approval mode's level."""
    skips = not {"-y", "--yolo"}.isdisjoint(options(arguments))
    mode = "yolo" if skips else last_value(arguments, "--approval-mode")
    model = last_value(arguments, "-m", "--model")
    return RunDetails(model=model, permissions=levels.get(mode or ""))
