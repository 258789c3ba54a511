"""Chooses between the user's tmux server and the one that `run` starts when there is none."""

from __future__ import annotations

from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.errors import Failure
from tmux_agents.host.paths import ServerPaths, server_socket
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.call import Call

OWN_SERVER = "agents"


def choose_server(call: Call, *, may_start: bool = True) -> Tmux:
    """Choose the user's tmux server if one is running, and otherwise our own."""
    if not (call.server_named or answers(Tmux(call.paths.tmux_socket))):
        own = server_socket(OWN_SERVER)
        if may_start or answers(Tmux(own)):
            call.paths = ServerPaths(own)
            call.sidecar = SidecarClient(call.paths)
    return Tmux(call.paths.tmux_socket)


def answers(tmux: Tmux) -> bool:
    try:
        tmux.run("display-message", "-p", "")
    except Failure as failure:
        if failure.code != "no_server":
            raise
        return False
    return True
