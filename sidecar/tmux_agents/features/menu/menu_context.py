"""Where a key was pressed, as a menu needs to know it."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.quoting import command
from tmux_agents.features.menu.entries import OPTION
from tmux_agents.features.menu.tmux_menu import MenuClient
from tmux_agents.host.tmux import Tmux, show

_CLIENT = "#{client_name}\t#{pane_id}\t#{client_width}\t#{client_height}"


@dataclass(frozen=True)
class MenuContext:
    menu_client: MenuClient
    directory: str
    option: str


def read_menu_context(tmux: Tmux, client: str, pane: str) -> MenuContext:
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
            menu_client = MenuClient(client, shown, int(width or 80), int(height or 24))
            return MenuContext(menu_client, directory.removesuffix("\n"), option)
    raise Failure("not_found", f"the client {client} is no longer attached")
