"""The way into this feature. The rest is imported only by a sidecar that has a host, or is one."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.message import WAITING
from tmux_agents.core.protocol import Answer, Handler, Handlers, Locally, Request, UnparsedRequest
from tmux_agents.features.messages.messenger import Messenger
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.host.clock import uptime
from tmux_agents.host.paths import ServerPaths
from tmux_agents.watcher.watcher import Watcher

if TYPE_CHECKING:
    from tmux_agents.features.hosts.router import Router


class HostRequests:
    def __init__(
        self, watcher: Watcher, outbox: Outbox, messenger: Messenger, paths: ServerPaths
    ) -> None:
        self._watcher, self._outbox, self._paths = watcher, outbox, paths
        self._messenger = messenger
        self._router: Router | None = None
        # This is filled when another machine first connects. It takes precedence over `handlers`.
        self.link_handlers: dict[str, Handler] = {}
        self.handlers: Handlers = {
            "hosts": self._list,
            # An earlier sidecar would ignore `host` and spawn here, but it refuses this name.
            "spawn_on_host": self._no_host,
            # `go`, for a caller that has no client yet.
            "open_view": self._no_host,
            "host_usage": self._no_host,
        }

    def start(self) -> None:
        self._watcher.events.config_changed.subscribe(self._follow_config)
        self._follow_config()

    async def route(self, request: UnparsedRequest, locally: Locally) -> Answer:
        peer, arguments = request.peer, request.arguments
        if peer.expires is not None and uptime() > peer.expires:
            raise Failure("host_down", "the request arrived too late, so nothing was done")
        if peer.via == "link":
            self._serve_links()
            # What one host asks of another goes no further.
            return await locally(request)
        if arguments.get("host") or ":" in str(arguments.get("target")):
            self._watcher.check_config()
        return await (self._router.route(request, locally) if self._router else locally(request))

    async def open_view(self, agent: AgentInfo, client: str | None) -> str:
        assert self._router is not None
        return await self._router.views.open(agent, client)

    async def _list(self, request: Request) -> Answer:
        self._watcher.check_config()
        hosts = await self._router.hosts.describe() if self._router else []
        return {"hosts": hosts, "warnings": self._watcher.config.problems}

    async def _no_host(self, request: Request) -> Answer:
        config = self._watcher.config
        hint = "; ".join(config.problems) or "add [hosts.NAME] to config.toml"
        hint = f"use one of {', '.join(config.hosts)}" if config.hosts else hint
        raise Failure("not_found", f"there is no such host; {hint}")

    def _serve_links(self) -> None:
        if not self.link_handlers:
            from tmux_agents.features.hosts.serving import LinkRequests

            self.link_handlers |= LinkRequests(
                self._watcher, self._outbox, self._messenger
            ).handlers

    def _follow_config(self) -> None:
        config = self._watcher.config
        # A mistake elsewhere in the file must neither cut the links nor fail their messages.
        if config.is_ignored:
            return
        if config.hosts and self._router is None:
            from tmux_agents.features.hosts.router import Router

            self._router = Router(self._watcher, self._outbox, self._paths.state)
        if self._router:
            self._router.hosts.configure(config.hosts)
        for message in self._outbox.for_hosts():
            if message.host not in config.hosts and message.status in WAITING:
                doubt = f"{message.host} has it, and may still deliver it"
                noted = replace(message, reason=None, detail=doubt if message.passed_at else None)
                self._outbox.abandon(noted, "host_removed")
