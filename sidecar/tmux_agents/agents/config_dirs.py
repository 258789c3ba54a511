"""Lists the agents' config folders, and remembers those that a sidecar has seen in use."""

from __future__ import annotations

import contextlib
import json
import os
import zlib
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path

from tmux_agents.agents.config import Config
from tmux_agents.agents.profiles import Profile
from tmux_agents.agents.records import text_at
from tmux_agents.core.errors import Failure
from tmux_agents.core.recipe import Recipe
from tmux_agents.core.text import as_path
from tmux_agents.host.json_lines import first_record
from tmux_agents.host.paths import make_private, state_folder
from tmux_agents.host.private_files import replace_private


@dataclass(frozen=True)
class ConfigDir:
    """One config folder of one kind of agent. It is `chosen` if a variable leads to it."""

    profile: Profile
    home: str
    chosen: bool

    @property
    def is_complete(self) -> bool:
        """Whether every conversation of this kind can be found in this folder."""
        return self.profile.records is not None and not self.profile.records.is_ours


def find_config_dirs(
    config: Config, environment: Mapping[str, str], used: Iterable[tuple[str, str | None]] = ()
) -> list[ConfigDir]:
    """List the folders that the environment and the config lead to, and those seen in use.

    `used` adds pairs of a kind and a folder. This needs no sidecar.
    """
    used = [*used, *_remembered()]
    settings = [config.everywhere, *config.repositories.values()]
    found: dict[tuple[str, str], ConfigDir] = {}
    for profile in config.profiles.values():
        if profile.adapter:
            variable, kind = profile.adapter.home_variable, profile.kind
            recipes = [each.agents.get(kind, Recipe()) for each in settings]
            recipes += config.presets.values()
            homes = [environment.get(variable), None, *(r.env.get(variable) for r in recipes)]
            homes += [home for its_kind, home in used if its_kind == kind]
            for home in dict.fromkeys(homes):
                folder = profile.home({**environment, variable: home or ""}, "/") or ""
                found.setdefault((kind, folder), ConfigDir(profile, folder, bool(home)))
        elif profile.launch.resume:
            found[profile.kind, ""] = ConfigDir(profile, "", chosen=False)
    return list(found.values())


def remember_config_dir(kind: str, home: str) -> None:
    """Note a folder for good, since the store forgets an agent a week after it has exited.

    Each folder has a file of its own, so that the sidecars of several servers need no lock.
    """
    path = _folder() / f"{kind}-{zlib.crc32(os.fsencode(home)):08x}.json"
    with contextlib.suppress(OSError, Failure):
        if not path.exists():
            make_private(str(path.parent))
            replace_private(str(path), json.dumps({"kind": kind, "home": home}))


def _remembered() -> Iterable[tuple[str, str | None]]:
    for path in sorted(_folder().glob("*.json")):
        noted = first_record(str(path)) or {}
        yield text_at(noted, "kind") or "", as_path(noted.get("home"))


def _folder() -> Path:
    return Path(state_folder(), "config-dirs")
