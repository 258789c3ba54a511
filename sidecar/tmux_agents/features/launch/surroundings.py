"""What a new agent takes from whoever starts it, and where its pane goes."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Request
from tmux_agents.features.launch.launcher import PaneTarget
from tmux_agents.features.teamwork.callers import pane_of
from tmux_agents.watcher.watcher import Watcher


@dataclass(frozen=True)
class Surroundings:
    directory: str = "/"
    # The caller's PATH, and the variables that choose its agents' config folders.
    path: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    pane: str | None = None
    client: str | None = None
    # Whether the client goes to the new agent.
    go: bool = False


@dataclass(frozen=True, kw_only=True)
class SurroundingsRequest(Request):
    """A request that carries its caller's surroundings, to start agents or to prepare for that."""

    here: str = "/"
    path: str | None = None
    variables: Mapping[str, str] = field(default_factory=dict)
    pane: str | None = None
    client: str | None = None
    go: bool = False

    def surroundings(self, watcher: Watcher) -> Surroundings:
        pane = self.pane or pane_of(watcher, self.peer)
        return Surroundings(self.here or "/", self.path, self.variables, pane, self.client, self.go)


def target_near(watcher: Watcher, around: Surroundings, *, split: bool) -> PaneTarget:
    """Choose a place beside the caller's pane, or if it has none, where the user last was."""
    clients = [client for client in watcher.clients if around.client in (None, client.name)]
    client = max(clients, key=lambda each: each.activity, default=None)
    pane = watcher.panes.get(around.pane or "")
    pane = pane or watcher.panes.get(client.pane if client else "")
    pane = pane or next((p for p in watcher.panes.values() if p.active and p.window_active), None)
    if pane is None:
        raise Failure("no_server", "this tmux server has no session to start an agent in")
    is_there = client and not client.is_view and client.session in pane.sessions
    session = client.session if client and is_there else pane.sessions[0]
    return PaneTarget(pane.id if split else session, client.name if client and around.go else None)
