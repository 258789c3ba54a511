"""The integration for Codex, which runs a hook only after the user has trusted it."""

from __future__ import annotations

import hashlib
import json
import os
import re
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from tmux_agents.features.integrations import json_text, toml_text
from tmux_agents.features.integrations.hook_list import HookList
from tmux_agents.features.integrations.own_files import Skill
from tmux_agents.features.integrations.pieces import InstallSpec, Integration, Obstacle
from tmux_agents.features.integrations.server_entry import TomlServer

# Codex gives an MCP server almost no variables. Ours needs these to find tmux and the sidecar.
_VARIABLES = [
    *("TMUX", "TMUX_PANE", "TMUX_TMPDIR", "TMUX_AGENTS_POLL"),
    *("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_RUNTIME_DIR"),
]
# Codex 0.144 ignores these events, so it never asks the user to trust their hooks.
_LATER_EVENTS = ("Interrupt", "SessionEnd")
_DEFAULT_TIMEOUT = 600


def codex(spec: InstallSpec, environment: Mapping[str, str]) -> Integration:
    home = os.path.abspath(environment.get("CODEX_HOME") or f"{environment['HOME']}/.codex")
    hooks, config = HookList(f"{home}/hooks.json", spec), f"{home}/config.toml"
    defaults = {"env_vars": _VARIABLES, "tool_timeout_sec": spec.tool_timeout}
    return Integration(
        (hooks, TomlServer(config, spec, defaults), Skill(f"{home}/skills")),
        usage_path=home,
        obstacle=partial(_obstacle, hooks, config),
        uninstall_note="if you have hooks that came after ours, Codex asks you to trust them again",
    )


def _obstacle(hooks: HookList, config: str, read: Callable[[str], str]) -> Obstacle | None:
    text, settings = read(hooks.path), read(config)
    if not json_text.is_plain(text):
        summary = f"Codex cannot read {hooks.path}, which has a comment or a byte order mark"
        return Obstacle("disabled", summary, "save it as plain JSON, in UTF-8 without the mark")
    if toml_text.value_at(settings, ("features", "hooks")) is False:
        return Obstacle("disabled", f"{config} turns hooks off", "remove features.hooks there")
    for (_, event, group, _, index), entry in hooks.entries(text).items():
        if event in _LATER_EVENTS:
            continue
        name = re.sub(r"(?<=.)(?=[A-Z])", "_", str(event)).lower()
        paths = (hooks.path, _in_real_folder(hooks.path), os.path.realpath(hooks.path))
        keys = (("hooks", "state", f"{path}:{name}:{group}:{index}") for path in paths)
        matcher = json_text.value_at(text, ("hooks", event, group, "matcher"))
        saved = [toml_text.value_at(settings, key) for key in keys]
        if any(isinstance(state, dict) and state.get("enabled") is False for state in saved):
            summary = f"{config} turns our {event} hook off"
            return Obstacle("disabled", summary, "turn it on with /hooks in Codex")
        if not any(_trusts(state, _digest(name, entry, matcher)) for state in saved):
            remedy = "start Codex, and trust them at `Hooks need review` or with /hooks"
            return Obstacle("untrusted", "the hooks are installed, but not trusted", remedy)
    return None


def _in_real_folder(path: str) -> str:
    return os.path.join(os.path.realpath(os.path.dirname(path)), os.path.basename(path))


def _trusts(state: object, digest: str) -> bool:
    return isinstance(state, dict) and state.get("trusted_hash") == digest


def _digest(event: str, entry: Mapping[str, Any], matcher: object) -> str:
    """Compute a hook's hash as Codex does. We only compare it, since only the user may trust."""
    hook = {"async": False, "timeout": _DEFAULT_TIMEOUT, **entry}
    identity = {"event_name": event, "hooks": [hook], **({"matcher": matcher} if matcher else {})}
    text = json.dumps(identity, sort_keys=True, separators=(",", ":"), ensure_ascii=False)
    return f"sha256:{hashlib.sha256(text.encode()).hexdigest()}"
