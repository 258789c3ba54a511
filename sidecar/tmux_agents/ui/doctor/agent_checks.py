"""Check the installed and running agents against their profiles."""

from __future__ import annotations

import os
import re
import shlex
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from tmux_agents.agents.config import Config
from tmux_agents.agents.profiles import Profile
from tmux_agents.features.launch.shell_environment import locate
from tmux_agents.host.programs import run
from tmux_agents.ui.doctor.findings import Finding, Level
from tmux_agents.ui.doctor.sidecar_checks import Running

# On a busy machine, an agent written for Node takes many seconds to say its version.
_PATIENCE = 60.0
_VERSION = re.compile(r"\d+(?:\.\d+)+")


def check_agents(config: Config, path: str, running: Sequence[Running]) -> list[Finding]:
    def check(profile: Profile) -> list[Finding]:
        own = [agent for agent in running if agent.kind == profile.kind]
        return list(_check(profile, _program(config, profile, path), path, own))

    with ThreadPoolExecutor(4) as pool:
        return [finding for found in pool.map(check, config.profiles.values()) for finding in found]


def check_warnings(
    config: Config, running: Sequence[Running], warnings: Mapping[str, str]
) -> Iterator[Finding]:
    """Repeat what each live agent warns of. An untested version has a finding of its own."""
    for agent in running:
        profile = config.profiles.get(agent.kind)
        caveat = profile.caveat(agent.version) if profile else None
        if warning := warnings.get(agent.pane, "").removesuffix(caveat or "").removesuffix("; "):
            remedy = 'see "Settings" in docs/agents.md if this does not say what to change'
            summary = f"{agent.name} in {agent.pane}: {warning}"
            yield Finding("agent", Level.WARNING, summary, remedy)


def _program(config: Config, profile: Profile, path: str) -> str | None:
    """Find the agent's own program. A user's wrapper could do anything when given `--version`."""
    recipe = config.everywhere.agents.get(profile.kind)
    for words in (recipe and recipe.command, profile.launch.command):
        if words and os.path.basename(words[0]) in (profile.kind, *profile.process.names):
            return locate(words[0], {"PATH": path}, os.path.expanduser("~"))
    return None


def _check(
    profile: Profile, program: str | None, path: str, running: Sequence[Running]
) -> Iterator[Finding]:
    installed = None
    if program:
        installed, finding = _ask_version(profile, program, path)
        yield finding
    for agent in running:
        if agent.version and agent.version != installed:
            yield _against_tested(profile, agent.version, f"running as {agent.name}")
    if not profile.verified and (program or running):
        summary = f"the profile of {profile.label} is unverified: it never met the real program"
        remedy = f"if a badge is wrong, correct the rule in agents/{profile.kind}.toml and tell us"
        yield Finding("profile", Level.WARNING, summary, remedy)


def _ask_version(profile: Profile, program: str, path: str) -> tuple[str | None, Finding]:
    """Run `--version`. Its error output is not quoted, because findings go into the report."""
    began = time.monotonic()
    # A folder's own settings could make a version manager choose, or fetch, another build.
    ran = run([program, "--version"], "/", {**os.environ, "PATH": path}, _PATIENCE)
    found = _VERSION.search(ran.output) or _VERSION.search(ran.errors)
    if ran.ok and found:
        return found[0], _against_tested(profile, found[0], f"at {program}")
    subject = f"{profile.label} at {program}"
    if not ran.ok and time.monotonic() - began >= _PATIENCE:
        # A timeout means that the machine is busy, not that the agent is broken.
        summary = f"{subject}; version not checked, since asking took over {_PATIENCE:g} s"
        return None, Finding("version", Level.OK, summary)
    summary = f"{subject} gave no version: {'it printed no number' if ran.ok else 'it failed'}"
    remedy = f"run `{shlex.quote(program)} --version`, and install it again if that fails"
    return None, Finding("version", Level.WARNING, summary, remedy)


def _against_tested(profile: Profile, version: str, where: str) -> Finding:
    subject = f"{profile.label} {version} {where}"
    if profile.caveat(version) is None:
        return Finding("version", Level.OK, subject)
    remedy = f"if its badge is wrong, update the plugin or use {' or '.join(profile.tested)}"
    return Finding("version", Level.WARNING, f"{subject} is not a tested version", remedy)
