"""Putting the plugin into a tmux server: formats, hooks, keys and the badges' places."""

from __future__ import annotations

import os
import shlex

from tmux_agents.core import keys, placement
from tmux_agents.core.errors import Failure
from tmux_agents.core.quoting import command, quoted
from tmux_agents.host.installation import CONF, launcher
from tmux_agents.host.tmux import Tmux, show, version_of

_OPTIONS = (*placement.OPTIONS, *keys.OPTIONS)
# Their answers change whenever `arrange` may have something new to do.
SETTINGS = [f"show-options -gqv {name}" for name in _OPTIONS]
_FILES = ("defaults.conf", "formats.conf", "hooks.conf")


def check_version(version: str) -> None:
    if version_of(version) < (3, 2) or version == "3.2":
        raise Failure("version_mismatch", f"tmux {version} is too old; install 3.2a or later")


def definitions(tmux: Tmux) -> list[str]:
    """The commands that define our options and hooks. They change nothing that shows."""
    this_server = shlex.join([*launcher(), "-S", tmux.socket])
    commands = [command("set-option", "-g", keys.LAUNCHER, this_server)]
    for name in _FILES:
        with open(os.path.join(CONF, name), encoding="utf-8") as file:
            commands.append(file.read())
    return commands


def arrange(tmux: Tmux) -> list[str]:
    """Bind the keys and place the badges. Returns what the user should be told."""
    *values, bindings, others, version = tmux.ask(
        [*SETTINGS, "list-keys -T prefix", "show-options -g", show("#{version}")]
    )
    check_version(version.strip())
    options = {name: value.removesuffix("\n") for name, value in zip(_OPTIONS, values, strict=True)}
    commands, notices = keys.bind(options, bindings)
    theirs = "\n".join(
        line
        for line in others.split("\n")
        if line.startswith(("@", "status-format")) and not line.startswith("@agent")
    )
    for name, value in placement.place(options, theirs).items():
        commands.append(_replace(name, options[name], value))
    for complaint in tmux.batch(commands):
        notices.append(f"{complaint}; check your @agents-* options")
    return notices


def _replace(name: str, old: str, new: str) -> str:
    """A theme may be writing the same option now. If it got there first, its value stays."""
    if "#{" not in new:
        return command("set-option", "-g", name, new)
    unchanged = quoted(f"#{{==:#{{{name}}},#{{@agent-was}}}}")
    return (
        f"{command('set-option', '-g', '--', '@agent-was', old)} ; "
        f"if-shell -F {unchanged} {{ {command('set-option', '-g', '--', name, new)} }} ; "
        "set-option -gu @agent-was"
    )
