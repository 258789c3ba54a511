"""Where a caller's new agent goes."""

from __future__ import annotations

from tmux_agents.core.errors import Failure
from tmux_agents.features.launch.launcher import PaneTarget
from tmux_agents.features.teamwork.callers import pane_of
from tmux_agents.server.request_socket import Request
from tmux_agents.watcher.watcher import Watcher


def target_near(watcher: Watcher, request: Request, *, split: bool) -> PaneTarget:
    """Beside the caller's pane; for a caller outside tmux, beside where the user last was."""
    clients = [c for c in watcher.clients if request["client"] in (None, c.name)]
    client = max(clients, key=lambda each: each.activity, default=None)
    pane = watcher.panes.get(request["pane"] or pane_of(watcher, request) or "")
    pane = pane or watcher.panes.get(client.pane if client else "")
    pane = pane or next((p for p in watcher.panes.values() if p.active and p.window_active), None)
    if pane is None:
        raise Failure("no_server", "this tmux server has no session to start an agent in")
    session = client.session if client and client.session in pane.sessions else pane.sessions[0]
    return PaneTarget(
        pane.id if split else session, client.name if client and request["go"] else None
    )
