"""One host: connecting to it again and again, following its events, and asking it."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import time
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.features.hosts import troubles, wire
from tmux_agents.features.hosts.host_clock import HostClock
from tmux_agents.features.hosts.host_outbox import HostOutbox
from tmux_agents.features.hosts.link import LIFETIME, PING, UNREADABLE, Link, LinkLost, OnItem
from tmux_agents.features.hosts.mirror import Mirror
from tmux_agents.features.hosts.translation import Translation, parsed
from tmux_agents.features.hosts.troubles import Trouble
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.host.clock import uptime
from tmux_agents.host.timeouts import within
from tmux_agents.host.tmux import Tmux
from tmux_agents.watcher.watcher import Watcher

if TYPE_CHECKING:
    from tmux_agents.agents.host_settings import HostSettings

log = logging.getLogger(__name__)

# The pause between two attempts doubles from the first of these to the second, or to the third
# where trying cannot help. It starts afresh after a link that lasted for the fourth.
_FIRST_PAUSE, _LONGEST_PAUSE, _HOPELESS_PAUSE, _LASTED = 0.25, 30.0, 300.0, 2.0
# How long a request waits for the very first attempt, before which nothing is known.
_FIRST_ATTEMPT = 5.0
# A long message may need this long on a slow link. It does no harm if it is late.
_MESSAGE_LIFETIME = 120.0


@dataclass(frozen=True)
class Greeting:
    """A host's answer to `ping`."""

    protocol: int
    version: str
    # This is different for each sidecar that has ever run.
    identity: str
    time: float
    uptime: float


class Host:
    """`find_twin` says if a sidecar's identity is one whose agents are shown already."""

    def __init__(
        self,
        settings: HostSettings,
        watcher: Watcher,
        outbox: Outbox,
        folder: str,
        find_twin: Callable[[Host], Trouble | None],
    ) -> None:
        self.settings, self.name = settings, settings.name
        self._tmux, self._find_twin = watcher.tmux, find_twin
        self.outbox = HostOutbox(self.name, outbox)
        self.mirror = Mirror(self.name, watcher.host_agents, folder, self.outbox.waiting)
        self.outbox.changed.subscribe(self._message_changed)
        # This is None while the host is up.
        self.trouble: Trouble | None = troubles.CONNECTING
        self.greeting: Greeting | None = None
        self.clock = HostClock()
        self.attempts = 0
        # Its table in config.toml has changed or gone, so this object connects no more.
        self.is_retired = False
        self.went_up_or_down: Subscribers[[]] = Subscribers()
        self._link: Link | None = None
        self._is_greeted = False
        self._hurry, self._afresh, self._changed = asyncio.Event(), asyncio.Event(), asyncio.Event()

    @property
    def is_linked(self) -> bool:
        """Unlike `is_reachable`, this holds even before it has listed its agents."""
        return self._is_greeted and self._link is not None and self._link.trouble is None

    @property
    def is_reachable(self) -> bool:
        return self.trouble is None and self._link is not None and self._link.is_responsive

    @property
    def translation(self) -> Translation:
        return Translation(self.name, self.clock.shift, self.outbox.has, self.mirror.has_name)

    @property
    def down(self) -> Failure:
        why = self.trouble or troubles.SILENT
        return Failure("host_down", f"{self.name} cannot be reached, so nothing was done: {why}")

    async def run(self) -> None:
        self.mirror.load()
        self.outbox.hold_all()
        pause = _FIRST_PAUSE
        while True:
            self._hurry.clear()
            began, trouble = time.monotonic(), await self._connect()
            had_lasted = self.trouble is None and time.monotonic() - began > _LASTED
            self._go_down(trouble)
            is_hopeless = trouble.is_refused_login or trouble.code == "same_server"
            longest = _HOPELESS_PAUSE if is_hopeless else _LONGEST_PAUSE
            pause = _FIRST_PAUSE if had_lasted else min(pause * (8 if is_hopeless else 2), longest)
            await within(pause, self._hurry.wait())

    def retire(self) -> None:
        self.is_retired, self.trouble = True, troubles.RECONFIGURED
        self._wake()

    def follow_afresh(self) -> None:
        """Have the host list its agents and our messages again, on the same link."""
        self._afresh.set()

    def try_again_now(self) -> None:
        if self.trouble:
            self._hurry.set()

    async def next_change(self, seconds: float | None) -> None:
        """Wait until the link or one of its messages has changed, or for at most this long."""
        await within(seconds, self._changed.wait())

    async def first_attempt(self) -> None:
        await self.attempt_after(0, time.monotonic() + _FIRST_ATTEMPT)

    async def attempt_after(self, attempts: int, deadline: float) -> None:
        """Wait until more than this many attempts have ended, or until the deadline."""
        while self.attempts == attempts and (left := deadline - time.monotonic()) > 0:
            await self.next_change(left)

    async def ask(
        self,
        op: str,
        arguments: Mapping[str, Any],
        *,
        acts: bool = False,
        on_item: OnItem | None = None,
        request_id: str | None = None,
    ) -> Answer:
        """Ask the host now, or fail. A request that `acts` is refused there if it comes late."""
        await self.first_attempt()
        if self._link is None or not self.is_reachable:
            raise self.down
        sent = {**arguments, "expires": self._in(LIFETIME) if acts else None}

        def pass_item(item: Answer) -> None:
            if on_item:
                on_item(self.translation.answer(item))

        try:
            found = await self._link.ask(op, sent, pass_item, request_id)
        except LinkLost:
            doubt = ", so this may have been done; look before you try again" if acts else ""
            cause = f"the link to {self.name} was lost before it answered{doubt}"
            raise Failure("host_down", cause, {"retryable": not acts}) from None
        except Failure as failure:
            if failure.code == "version_mismatch" and "sidecar restart" in str(failure):
                raise Failure(failure.code, f"{self.name}: {troubles.TOO_OLD}") from None
            raise self.translation.failure(failure) from None
        try:
            warnings = [self.translation.note(each) for each in found.get("warnings", ())]
            answer = dict(self.translation.answer(found))
        except UNREADABLE as error:
            raise Failure("internal", f"{self.name}: {troubles.unreadable(error)}") from None
        return answer | ({"warnings": warnings} if warnings else {})

    async def _connect(self) -> Trouble:
        """Keep one link for as long as it lasts, and return why it ended."""
        environment = await asyncio.to_thread(_environment, self._tmux)
        self._link = link = Link(self.settings)
        self._is_greeted = False
        try:
            await link.open(environment)
            protocol = (await self._ping(link)).protocol
            if protocol != wire.PROTOCOL:
                link.close(troubles.TOO_OLD if protocol < wire.PROTOCOL else troubles.TOO_NEW)
            elif twin := self._find_twin(self):
                link.close(twin)
            self._is_greeted = True
            while True:
                await self._follow(link)
        except Failure as failure:
            link.close(troubles.of_refusal(failure))
        except UNREADABLE as error:
            link.close(troubles.unreadable(error))
        except Exception as error:
            log.exception("the link to %s failed", self.name)
            link.close(Trouble("lost", repr(error), "`tmux-agents sidecar status` names the log"))
        finally:
            link.close(troubles.SILENT)
        return link.trouble or troubles.SILENT

    async def _follow(self, link: Link) -> None:
        """Take the host's events and pass it our messages, until `follow_afresh`."""
        listed = asyncio.Event()
        self._afresh.clear()

        def on_item(item: Answer) -> None:
            if "agent" in item:
                self.mirror.take(self.translation.activity(item), len(str(item)))
            elif "message" in item:
                self.outbox.take(self.translation.message(item["message"]))
            elif "listed" in item:
                self.mirror.end_listing()
                self.outbox.lost_there(parsed(item["unknown"], list[str]))
                self._set_trouble(None)
                listed.set()

        async def keep_pinging() -> None:
            shift = self.clock.shift
            while self.clock.shift == shift:
                await asyncio.sleep(PING)
                await self._ping(link)
            # One of the two clocks has been set, so every time must be converted again.
            self.follow_afresh()

        async def pass_messages() -> None:
            await listed.wait()
            await self.outbox.pass_on(lambda: link.is_responsive, self._offer)

        self.mirror.begin_listing()
        events = link.ask("mirror", {"messages": self.outbox.passed_ids()}, on_item)
        work = (events, keep_pinging(), pass_messages(), self._afresh.wait())
        jobs: list[asyncio.Future[Any]] = list(map(asyncio.ensure_future, work))
        try:
            done, _ = await asyncio.wait(jobs, return_when=asyncio.FIRST_COMPLETED)
        finally:
            for job in jobs:
                job.cancel()
            await asyncio.gather(*jobs, return_exceptions=True)
        for job in done:
            job.result()
        if not self._afresh.is_set():
            raise LinkLost

    async def _offer(self, arguments: Mapping[str, Any]) -> None:
        assert self._link is not None
        sent = {**arguments, "expires": self._in(_MESSAGE_LIFETIME)}
        try:
            found = await self._link.ask("take_message", sent)
        except LinkLost:
            raise
        except Failure as failure:
            raise self.translation.failure(failure) from None
        self.outbox.take(self.translation.message(found["message"]), only_if_new=True)

    async def _ping(self, link: Link) -> Greeting:
        began = uptime()
        self.greeting = found = parsed(
            self.translation.answer(await link.ask("ping", {})), Greeting
        )
        now = uptime()
        self.clock = self.clock.after_ping(
            (time.time(), now), (found.time, found.uptime), now - began
        )
        return found

    def _in(self, seconds: float) -> float:
        return self.clock.uptime_there(uptime() + seconds)

    def _go_down(self, trouble: Trouble) -> None:
        if trouble.code == "no_server":
            self.mirror.lose_all()
        elif trouble.code == "same_server":
            self.mirror.forget()
        self.mirror.lose_touch()
        self.outbox.hold_all()
        self._set_trouble(trouble)

    def _set_trouble(self, trouble: Trouble | None) -> None:
        before, self.trouble = self.trouble, trouble
        self.attempts += 1
        if trouble != before:
            log.info("host %s: %s", self.name, trouble or "up")
            self.went_up_or_down.announce()
        self._wake()

    def _message_changed(self, agent_id: str) -> None:
        self.mirror.recount(agent_id)
        self._wake()

    def _wake(self) -> None:
        self._changed.set()
        self._changed = asyncio.Event()


def _environment(tmux: Tmux) -> dict[str, str]:
    """The sidecar outlives logins, so take the key agent from the session that was used last."""
    # ssh does not hand BatchMode on to a jump host's ssh, which would open a window to ask.
    environment = {**tmux.environment, "SSH_ASKPASS_REQUIRE": "never"}
    with contextlib.suppress(Failure):
        found = tmux.ask([f"show-environment {scope} SSH_AUTH_SOCK" for scope in ("", "-g")])
        sockets = (each.strip().partition("=")[2] for each in found)
        if socket := next(filter(os.path.exists, sockets), None):
            environment["SSH_AUTH_SOCK"] = socket
    return environment
