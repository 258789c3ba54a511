"""All of the configured hosts, and the notice that says which of them are down."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

from tmux_agents.core.host_names import host_of
from tmux_agents.core.protocol import Answer
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.core.text import one_line, shorten
from tmux_agents.features.hosts import troubles
from tmux_agents.features.hosts.host import Host
from tmux_agents.features.hosts.serving import IDENTITY
from tmux_agents.features.hosts.troubles import Trouble
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.watcher.badges import Notice
from tmux_agents.watcher.watcher import Watcher

if TYPE_CHECKING:
    from tmux_agents.agents.host_settings import HostSettings

# How long `hosts` waits for the attempts that it has asked for.
_PATIENCE = 3.0


class Hosts:
    def __init__(self, watcher: Watcher, outbox: Outbox, folder: str) -> None:
        self._watcher, self._outbox, self._folder = watcher, outbox, folder
        self._hosts: dict[str, Host] = {}
        self._jobs: dict[str, asyncio.Task[None]] = {}
        self.changed: Subscribers[[]] = Subscribers()
        self.changed.subscribe(self._show_notice)

    def __iter__(self) -> Iterator[Host]:
        return iter(list(self._hosts.values()))

    def of(self, name: object) -> Host | None:
        """Return the configured host that a name or an id begins with."""
        return self._hosts.get(host_of(name) or "") if isinstance(name, str) else None

    @property
    def troubled(self) -> list[Host]:
        """One config.toml may serve several machines, so a host that is this one is no trouble."""
        quiet = ("connecting", "same_server")
        return [host for host in self if host.trouble and host.trouble.code not in quiet]

    def configure(self, wanted: Mapping[str, HostSettings]) -> None:
        for host in self:
            if wanted.get(host.name) != host.settings:
                self._jobs.pop(host.name).cancel()
                self._hosts.pop(host.name).retire()
                (host.mirror.lose_touch if host.name in wanted else host.mirror.forget)()
        for name in wanted:
            if name not in self._hosts:
                host = Host(
                    wanted[name], self._watcher, self._outbox, self._folder, self._find_twin
                )
                host.went_up_or_down.subscribe(self._join_twins)
                host.went_up_or_down.subscribe(self.changed.announce)
                self._hosts[name], self._jobs[name] = host, self._watcher.in_background(host.run())
        self.changed.announce()

    async def describe(self) -> list[Answer]:
        """Whoever asks may have just mended something, so first try those that are down."""
        down = {host: host.attempts for host in self if host.trouble}
        deadline = time.monotonic() + _PATIENCE
        for host in down:
            host.try_again_now()
        for host, attempts in down.items():
            await host.attempt_after(attempts, deadline)
        return list(map(_as_json, self))

    def _find_twin(self, host: Host) -> Trouble | None:
        identity = host.greeting and host.greeting.identity
        if identity == IDENTITY:
            return troubles.same_server(None)
        linked = (other for other in self if other is not host and other.is_linked)
        twin = next((o for o in linked if o.greeting and o.greeting.identity == identity), None)
        return troubles.same_server(twin.name) if twin else None

    def _join_twins(self) -> None:
        """A machine with two names may have gone down under one, and come up under the other."""
        for up in (host for host in self if not host.trouble):
            for down in (host for host in self if host.trouble):
                down.mirror.forget(like=up.mirror)
                if down.outbox.give_to(up.name, {each.id for each in up.mirror.known}):
                    up.follow_afresh()

    def _show_notice(self) -> None:
        notice = None
        if down := self.troubled:
            first = shorten(down[0].name, 12)
            text = f"{len(down)} hosts down" if down[1:] else f"{first} down"
            cause = down[0].trouble.cause if down[0].trouble and not down[1:] else ""
            long = shorten(": ".join(filter(None, (text, cause))), 44)
            notice = Notice(text, long=long, stays=True)
        self._watcher.publisher.show_notice("hosts", notice, last=True)


def _as_json(host: Host) -> Answer:
    return {
        "name": host.name,
        "state": "down" if host.trouble else "up",
        "error": host.trouble and str(host.trouble),
        "problem": host.trouble and host.trouble.code,
        "version": host.greeting and one_line(host.greeting.version)[:40],
        "agents": host.mirror.count,
    }
