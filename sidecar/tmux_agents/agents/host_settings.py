"""Reads `[hosts]` in config.toml."""

from __future__ import annotations

import os
import re
from dataclasses import dataclass

from tmux_agents.agents.settings_file import SettingsTable
from tmux_agents.core.errors import BadSetting


@dataclass(frozen=True)
class HostSettings:
    name: str
    # The destination, with any options, as `ssh` takes them.
    ssh: tuple[str, ...] = ()
    # What runs tmux-agents there. With `ssh`, it is run on that machine.
    command: tuple[str, ...] = ()


def hosts_in(top: SettingsTable) -> dict[str, HostSettings]:
    for name, table in top.table("hosts", None).values.items():
        # TOML takes `[hosts.box.example.com]` for a table inside a table.
        inner = table.items() if isinstance(table, dict) else ()
        if rest := next((key for key, value in inner if isinstance(value, dict)), None):
            hint = f"choose a name without dots, such as [hosts.{name}], and put the rest in `ssh`"
            raise BadSetting(("hosts", name, rest), f"is not read as one host; {hint}")
    tables = top.named_tables("hosts", ("ssh", "command"))
    return {name: _host(name, table) for name, table in tables.items()}


def _host(name: str, table: SettingsTable) -> HostSettings:
    if not re.fullmatch(r"\w[\w.-]{0,31}", name, re.ASCII):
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
