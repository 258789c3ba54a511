"""The user's config.toml and profiles, over those in conf/."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from tmux_agents.agents.profiles import Profile, load_profiles
from tmux_agents.agents.settings_file import Table, read_settings
from tmux_agents.core.errors import Failure
from tmux_agents.host.places import config_folder


@dataclass(frozen=True)
class Config:
    profiles: Mapping[str, Profile]
    # Each names file, line and cause. A file with a problem is left out whole.
    problems: tuple[str, ...]


def load_config() -> Config:
    folder = Path(config_folder())
    profiles, problems = load_profiles(folder / "agents")
    if (folder / "config.toml").exists():
        try:
            read_settings(folder / "config.toml", _check)
        except Failure as problem:
            problems.append(str(problem))
    return Config(profiles, tuple(problems))


def config_stamp() -> frozenset[tuple[Path, int]]:
    """Changes whenever one of the user's files does."""
    folder = Path(config_folder())
    files = [folder / "config.toml", *folder.glob("agents/*")]
    return frozenset((path, path.stat().st_mtime_ns) for path in files if path.exists())


def _check(values: Mapping[str, Any]) -> None:
    Table(values, (), ("agents", "presets", "roles", "mcp"))
