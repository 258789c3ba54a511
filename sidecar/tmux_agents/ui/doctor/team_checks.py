"""Check that the directories and programs which the teams need are there."""

from __future__ import annotations

import os
from collections.abc import Iterator

from tmux_agents.agents.config import Config
from tmux_agents.agents.team_settings import Team
from tmux_agents.core.recipe import Recipe
from tmux_agents.features.launch.shell_environment import locate
from tmux_agents.ui.doctor.findings import Finding, Level


def check_teams(config: Config, path: str) -> Iterator[Finding]:
    """These are only warnings, since one config.toml may serve several machines."""
    remedy = "correct that; until then `up` does not start the team"
    for team in config.teams.values():
        for cause in dict.fromkeys(_lacking(config, team, path)):
            yield Finding("team", Level.WARNING, f"the team {team.name} {cause}", remedy)


def _lacking(config: Config, team: Team, path: str) -> Iterator[str]:
    for member in team.agents:
        preset = config.presets.get(member, Recipe(kind=member))
        profile = config.profiles[preset.kind or ""]
        cwd = os.path.normpath(os.path.join(team.cwd or "", preset.cwd or ""))
        # A relative directory or program depends on where `up` is run.
        for each in (team.cwd or "", cwd):
            if os.path.isabs(each) and not os.path.isdir(each):
                yield f"needs the directory {each}, which is not there"
                break
        recipe = preset.over(config.at(os.path.abspath(cwd)).agents.get(profile.kind, Recipe()))
        program = (recipe.command or profile.launch.command)[0]
        is_fixed = os.path.isabs(cwd) or "/" not in program or program.startswith(("/", "~"))
        if is_fixed and locate(program, {"PATH": path, **recipe.env}, cwd) is None:
            yield f"needs {program}, which is not on PATH"
