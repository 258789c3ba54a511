"""The rows of an agent's menu that run the user's own actions."""

from __future__ import annotations

from tmux_agents.core.quoting import command
from tmux_agents.core.tmux_options import LAUNCHER
from tmux_agents.features.menu.tmux_menu import Row

# A popup cannot scroll, so it is as large as the monitor's.
_SIZE = "-w #{?#{e|>:#{client_width},100},94%,100%} -h #{?#{e|>:#{client_height},35},90%,100%}"


def action_row(name: str, key: str, agent_id: str) -> Row:
    """An action's name is a plain word, so it may stand in a command as an id does."""
    words = f"key action #{{client_name}} #{{pane_id}} {name} {agent_id}"
    popup = f"display-popup -E {_SIZE} 'exec '#{{q:{LAUNCHER}}}' {words}'"
    return Row(name, key, command("run-shell", "-b", "-C", popup))
