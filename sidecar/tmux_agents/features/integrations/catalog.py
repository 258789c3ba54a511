"""The files in which each kind of agent keeps its hooks, MCP servers and skills."""

from __future__ import annotations

import os
from collections.abc import Callable, Mapping

from tmux_agents.features.integrations.codex import codex
from tmux_agents.features.integrations.hook_list import HookList
from tmux_agents.features.integrations.json_text import is_plain, value_at
from tmux_agents.features.integrations.own_files import NAME, Manifest, Module, Skill
from tmux_agents.features.integrations.pieces import InstallSpec, Integration, Obstacle, Part
from tmux_agents.features.integrations.server_entry import JsonServer

Environment = Mapping[str, str]
_UNVERIFIED = "this is unverified: it follows the maker's description, and never met the program"


def _folder(environment: Environment, variable: str, usual: str = "") -> str:
    chosen = environment.get(variable) or os.path.join(environment["HOME"], usual)
    return os.path.abspath(os.path.expanduser(chosen))


def _claude(spec: InstallSpec, environment: Environment) -> Integration:
    home = _folder(environment, "CLAUDE_CONFIG_DIR", ".claude")
    settings = f"{home}/settings.json"
    servers = f"{_folder(environment, 'CLAUDE_CONFIG_DIR')}/.claude.json"

    def obstacle(read: Callable[[str], str]) -> Obstacle | None:
        text = read(settings).removeprefix("\ufeff")
        if not is_plain(text):
            summary = f"Claude Code cannot read {settings}, which has a comment"
            return Obstacle("disabled", summary, "take the comments out")
        if value_at(text, ("disableAllHooks",)) is not True:
            return None
        return Obstacle("disabled", f"{settings} turns hooks off", "remove disableAllHooks there")

    server = JsonServer(servers, spec, initial={"timeout": spec.tool_timeout * 1000})
    pieces = (HookList(settings, spec), server, Skill(f"{home}/skills"))
    return Integration(pieces, usage_path=home, obstacle=obstacle)


def _gemini(spec: InstallSpec, environment: Environment) -> Integration:
    home = f"{_folder(environment, 'GEMINI_CLI_HOME')}/.gemini"
    own = f"{home}/extensions/{NAME}"
    server = JsonServer(f"{own}/gemini-extension.json", spec, {"timeout": spec.tool_timeout * 1000})
    hooks = HookList(f"{own}/hooks/hooks.json", spec, {"type": "command", "name": NAME})
    manifest = Manifest(server)
    # Antigravity has its files in the same folder.
    settings = f"{home}/settings.json"

    def obstacle(read: Callable[[str], str]) -> Obstacle | None:
        match value_at(read(settings), ("hooksConfig",)):
            case {"enabled": False}:
                remedy = "remove hooksConfig.enabled there"
                return Obstacle("disabled", f"{settings} turns hooks off", remedy)
            case {"disabled": list(names)} if NAME in names:
                remedy = f"take {NAME} out of hooksConfig.disabled there"
                return Obstacle("disabled", f"{settings} turns our hooks off", remedy)
        return None

    pieces = (manifest, hooks, Skill(f"{own}/skills"))
    return Integration(pieces, usage_path=settings, obstacle=obstacle, folder_marker=manifest)


def _pi(spec: InstallSpec, environment: Environment) -> Integration:
    home = _folder(environment, "PI_CODING_AGENT_DIR", ".pi/agent")
    pieces = (Module(f"{home}/extensions/{NAME}.js", spec), Skill(f"{home}/skills"))
    return Integration(pieces, usage_path=home)


def _opencode(spec: InstallSpec, environment: Environment) -> Integration:
    home = f"{_folder(environment, 'XDG_CONFIG_HOME', '.config')}/opencode"
    wait = (
        "with any plugin, OpenCode installs an npm package as it starts: without a network, its "
        f"pane stays blank for about 90 s, unless {home}/.npmrc says offline=true"
    )
    pieces = (Module(f"{home}/plugins/{NAME}.js", spec), Skill(f"{home}/skills"))
    return Integration(pieces, usage_path=home, notes={Part.HOOKS: wait})


def _cursor(spec: InstallSpec, environment: Environment) -> Integration:
    home = f"{environment['HOME']}/.cursor"
    hooks = HookList(f"{home}/hooks.json", spec, {}, grouped=False, preamble={"version": 1})
    pieces = (hooks, JsonServer(f"{home}/mcp.json", spec), Skill(f"{home}/skills"))
    # The Cursor editor creates this folder too, so it does not show that the agent is in use.
    return Integration(pieces, notes=dict.fromkeys(Part, _UNVERIFIED))


def _agy(spec: InstallSpec, environment: Environment) -> Integration:
    # No hooks are installed: a wrong answer denies every tool, and a bad entry disables the file.
    servers = f"{environment['HOME']}/.gemini/config/mcp_config.json"
    return Integration(
        (JsonServer(servers, spec),),
        notes={Part.MCP: _UNVERIFIED},
        consent=f"every agy, in tmux or not, starts each server in {servers}",
    )


INTEGRATIONS: dict[str, Callable[[InstallSpec, Environment], Integration]] = {
    "claude": _claude,
    "codex": codex,
    "gemini": _gemini,
    "pi": _pi,
    "opencode": _opencode,
    "cursor": _cursor,
    "agy": _agy,
}
