"""What an open board or monitor fetches from hosts. A slow host must not hold up the rest of it."""

from __future__ import annotations

import asyncio
import contextlib
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import on_host
from tmux_agents.core.protocol import Answer, Locally, UnparsedRequest
from tmux_agents.features.hosts.forwarding import forward
from tmux_agents.features.hosts.host import Host
from tmux_agents.features.hosts.hosts import Hosts
from tmux_agents.features.hosts.troubles import SILENT
from tmux_agents.watcher.watcher import Watcher

# How long details, and the totals of `board --json`, are waited for.
_FOR_DETAILS, _FOR_TOTALS = 0.1, 2.0
_LOOK_AGAIN = 5.0
_KEPT = 8


class BoardRequests:
    def __init__(self, watcher: Watcher, hosts: Hosts) -> None:
        self._watcher, self._hosts = watcher, hosts
        # By agent: the details that were fetched last, and the requests that are still open.
        self._details: dict[str, Answer] = {}
        self._fetching: dict[str, asyncio.Task[None]] = {}

    async def details(self, host: Host, request: UnparsedRequest, agent_id: str) -> Answer:
        """Give the last details if new ones do not come at once. The board is told when they do."""
        if agent_id not in self._fetching and host.is_reachable:
            self._fetching[agent_id] = self._watcher.in_background(
                self._fetch(host, request, agent_id)
            )
        if job := self._fetching.get(agent_id):
            await asyncio.wait([job], timeout=_FOR_DETAILS)
        info, last = self._watcher.host_agents.find(agent_id), self._details.get(agent_id)
        if info is None or last is None:
            raise Failure("not_found", f"{host.name} has not described that agent yet")
        return last if host.is_reachable else {**last, "agent": info.as_json(), "now": None}

    async def _fetch(self, host: Host, request: UnparsedRequest, agent_id: str) -> None:
        try:
            with contextlib.suppress(Failure):
                found = await forward(host, request)
                if found != self._details.pop(agent_id, None):
                    self._watcher.events.host_heard.announce()
                self._details = dict([*self._details.items(), (agent_id, found)][-_KEPT:])
        finally:
            del self._fetching[agent_id]

    async def follow_screen(self, host: Host, request: UnparsedRequest) -> Answer:
        """An old screen would look current, so say in its place why there is none."""
        try:
            return await forward(host, request)
        except Failure as failure:
            if failure.code == "host_down":
                why = f"{host.name} cannot be reached: {host.trouble or SILENT}"
                request.peer.stream({"screen": "\n".join(why.split("; ")), "cursor": None})
            raise

    async def checkouts(self, request: UnparsedRequest, locally: Locally) -> Answer:
        """Add the totals of the hosts that answer soon. Their paths are named with their host."""
        jobs = {
            h.name: asyncio.ensure_future(_checkouts_of(h)) for h in self._hosts if h.is_reachable
        }
        try:
            answer = await locally(request)
            if jobs:
                await asyncio.wait(jobs.values(), timeout=_FOR_TOTALS)
            found = {name: job.result() for name, job in jobs.items() if job.done()}
        finally:
            for job in jobs.values():
                job.cancel()
        return _joined({"": answer, **found})

    async def follow_checkouts(self, request: UnparsedRequest, locally: Locally) -> Answer:
        latest: dict[str, Answer] = {}

        def take(host: str, item: Answer) -> None:
            latest[host] = item
            request.peer.stream(_joined(latest))

        async def follow(host: Host) -> None:
            while True:
                with contextlib.suppress(Failure):
                    await host.ask(
                        "follow_checkouts", {}, on_item=lambda item: take(host.name, item)
                    )
                if host.name in latest:
                    take(host.name, {"checkouts": {}})
                await host.next_change(_LOOK_AGAIN)

        jobs = [asyncio.ensure_future(follow(host)) for host in self._hosts]
        try:
            peer = replace(request.peer, stream=lambda item: take("", item))
            return await locally(replace(request, peer=peer))
        finally:
            for job in jobs:
                job.cancel()


async def _checkouts_of(host: Host) -> Answer:
    with contextlib.suppress(Failure):
        return await host.ask("checkouts", {})
    return {"checkouts": {}}


def _joined(by_host: dict[str, Answer]) -> Answer:
    """This machine has the empty name."""
    rows = ((host, *row) for host, found in by_host.items() for row in found["checkouts"].items())
    return {"checkouts": {on_host(host, root): status for host, root, status in rows}}
