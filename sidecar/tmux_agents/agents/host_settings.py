"""Reads `[hosts]` in config.toml."""

from __future__ import annotations

import os
from dataclasses import dataclass

from tmux_agents.agents.settings_file import SettingsTable
from tmux_agents.core.errors import BadSetting
from tmux_agents.core.names import is_name


@dataclass(frozen=True)
class HostSettings:
    name: str
    # The destination, with any options, as `ssh` takes them.
    ssh: tuple[str, ...] = ()
    # What runs tmux-agents there. With `ssh`, it is run on that machine.
    command: tuple[str, ...] = ()


def hosts_in(top: SettingsTable) -> dict[str, HostSettings]:
    if dotted := top.dotted_name("hosts"):
        hint = f"choose a name without dots, such as [hosts.{dotted[0]}], and put the rest in `ssh`"
        raise BadSetting(("hosts", *dotted), f"is not read as one host; {hint}")
    tables = top.named_tables("hosts", ("ssh", "command"))
    return {name: _host(name, table) for name, table in tables.items()}


def _host(name: str, table: SettingsTable) -> HostSettings:
    if not (is_name(name) and name.isascii()):
        raise BadSetting(table.where, "must be named with a plain word")
    ssh, command = table.command("ssh"), table.command("command")
    # People paste the whole command that they log in with.
    ssh = ssh[1:] if ssh[:1] == ("ssh",) else ssh
    if not (ssh or command):
        raise BadSetting(table.where, f'needs a destination, as in ssh = "{name}", or a `command`')
    # No shell reads these words.
    ssh = tuple(os.path.expanduser(word) if word.startswith("~/") else word for word in ssh)
    if not ssh:
        command = (os.path.expanduser(command[0]), *command[1:])
    return HostSettings(name, ssh, command)
