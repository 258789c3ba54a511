"""Tells whether OpenCode's settings let it run shell commands without asking."""

from __future__ import annotations

from fnmatch import fnmatchcase

from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.jsonc import merged, parse_jsonc
from tmux_agents.agents.opencode.config_layers import config_of
from tmux_agents.agents.records import table_at, text_at
from tmux_agents.core.errors import Failure
from tmux_agents.core.identify import last_value
from tmux_agents.host.json_lines import Record

_VARIABLE = "OPENCODE_PERMISSION"


def configured_permissions(setup: Setup) -> str | None:
    """Return `skip`, or None. Tab chooses an agent with other rules, so `ask` is never sure."""
    if "attach" in setup.arguments[:1]:
        # The server has the settings.
        return None
    try:
        config = config_of(setup)
        inline = parse_jsonc(setup.environment.get(_VARIABLE, ""), _VARIABLE)
    except Failure:
        return None
    agent = last_value(setup.arguments, "--agent") or text_at(config, "default_agent") or "build"
    shared = merged(map(_rules, (config.get("permission"), inline)))
    own = _rules(table_at(config, "agent", agent).get("permission"))
    # It allows everything by default, and the last rule that matches decides.
    action: object = "allow"
    for tool, rule in (*shared.items(), *own.items()):
        if fnmatchcase("bash", tool):
            action = _rules(rule).get("*", action)
    return "skip" if action == "allow" else None


def _rules(value: object) -> Record:
    """A single action is short for a rule that covers everything."""
    return {"*": value} if isinstance(value, str) else merged([value])
