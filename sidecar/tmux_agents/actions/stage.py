"""Where a key was pressed, as a menu needs to know it."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.menu import Stage
from tmux_agents.core.menu_entries import OPTION
from tmux_agents.core.quoting import command
from tmux_agents.host.tmux import Tmux, show

_CLIENT = "#{client_name}\t#{pane_id}\t#{client_width}\t#{client_height}"


@dataclass(frozen=True)
class Scene:
    stage: Stage
    directory: str
    option: str


def scene_of(tmux: Tmux, client: str, pane: str) -> Scene:
    clients, directory, option = tmux.ask(
        [
            command("list-clients", "-F", _CLIENT),
            show("#{?pane_current_path,#{pane_current_path},#{session_path}}", pane),
            f"show-options -gqv {OPTION}",
        ]
    )
    for line in clients.splitlines():
        name, shown, width, height = line.split("\t")
        if name == client:
            stage = Stage(client, shown, int(width or 80), int(height or 24))
            return Scene(stage, directory.removesuffix("\n"), option)
    raise Failure("not_found", f"the client {client} is no longer attached")
