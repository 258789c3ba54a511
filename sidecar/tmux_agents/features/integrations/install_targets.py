"""The kinds of agent for which we can install hooks, the MCP server or the skill."""

from __future__ import annotations

import os
import shutil
from collections.abc import Mapping
from dataclasses import dataclass

from tmux_agents.agents.config import Config
from tmux_agents.agents.profiles import Profile
from tmux_agents.core.limits import LONGEST_WAIT
from tmux_agents.core.mcp import MCP_NAME
from tmux_agents.features.integrations.catalog import INTEGRATIONS
from tmux_agents.features.integrations.pieces import InstallSpec, Integration, Parts
from tmux_agents.host.installation import SCRIPTS, launcher


@dataclass(frozen=True)
class InstallTarget:
    kind: str
    label: str
    integration: Integration
    # Whether the agent itself is on this machine.
    present: bool

    @property
    def offers(self) -> Parts:
        return frozenset(part for piece in self.integration.pieces for part in piece.offers)


def targets(config: Config) -> dict[str, InstallTarget]:
    return {kind: _target(config, config.profiles[kind]) for kind in INTEGRATIONS}


def integration_of(profile: Profile, environment: Mapping[str, str]) -> Integration:
    script, server = os.path.join(SCRIPTS, "hook"), (*launcher(), "mcp")
    spec = InstallSpec(
        profile.kind, profile.hooks.events, script, MCP_NAME, server, LONGEST_WAIT + 100
    )
    home = environment.get("HOME") or os.path.expanduser("~")
    return INTEGRATIONS[profile.kind](spec, {**environment, "HOME": home})


def _target(config: Config, profile: Profile) -> InstallTarget:
    integration = integration_of(profile, os.environ)
    recipe = config.everywhere.agents.get(profile.kind)
    programs = (*((recipe and recipe.command) or ())[:1], *profile.process.names)
    present = any(shutil.which(os.path.expanduser(program)) for program in programs)
    is_used = integration.usage_path is not None and os.path.exists(integration.usage_path)
    return InstallTarget(profile.kind, profile.label, integration, present or is_used)
