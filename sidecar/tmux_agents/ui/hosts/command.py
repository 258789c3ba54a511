"""The `hosts` command."""

from __future__ import annotations

from tmux_agents.ui.call import Call
from tmux_agents.ui.tables import table

_NO_HOSTS = 'No hosts. Add [hosts.NAME] to config.toml, with ssh = "its name for ssh".'


def hosts(call: Call) -> int:
    answer = call.sidecar.ask("hosts")
    rows = [(h["name"], h["state"], h["version"], str(h["agents"])) for h in answer["hosts"]]
    errors = [f"{each['name']}: {each['error']}" for each in answer["hosts"] if each["error"]]
    text = "\n".join([table(("NAME", "STATE", "VERSION", "AGENTS"), rows), *errors])
    return call.show(answer, text if rows else _NO_HOSTS)
