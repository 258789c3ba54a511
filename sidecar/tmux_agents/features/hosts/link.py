"""One connection to a host: the ssh process, and the requests that are open on it."""

from __future__ import annotations

import asyncio
import itertools
import json
import os
import time
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, cast

from tmux_agents.core.errors import CODES, Failure
from tmux_agents.core.protocol import Answer
from tmux_agents.features.hosts import troubles, wire
from tmux_agents.features.hosts.commands import command_for
from tmux_agents.features.hosts.troubles import Trouble
from tmux_agents.host.signals import kill_group

if TYPE_CHECKING:
    from tmux_agents.agents.host_settings import HostSettings

OnItem = Callable[[Answer], None]
# The host is asked for the time every `PING` seconds. After `_SUSPECT` seconds without a byte it
# gets no new request, and after `_LOST` the link is given up. A request that changes something is
# good for `LIFETIME`, so it has expired by the time that its caller hears of a silent link.
PING, LIFETIME, _SUSPECT, _LOST = 4.0, 5.0, 7.0, 12.0
_LOGIN = 30.0
# A command's last words can follow its exit.
_LAST_WORDS, _KEPT_OF_STDERR = 0.1, 4096
# Reading pauses for three times as long as it took, if that was noticeable, so that a host that
# floods the link leaves time for everything else.
_NOTICEABLE, _PAUSE = 0.002, 3
_STDIN, _STDOUT = 0, 1
# What a line can raise that does not have the shape that we expect.
UNREADABLE = (ValueError, TypeError, LookupError, AttributeError, OverflowError, RecursionError)


class LinkLost(Failure):
    """The request was sent, and no answer will come."""

    def __init__(self) -> None:
        super().__init__("host_down", "the link was lost")


class Link(asyncio.SubprocessProtocol):
    def __init__(self, host: HostSettings) -> None:
        self._host, self._loop = host, asyncio.get_running_loop()
        # Why it has ended, once it has.
        self.trouble: Trouble | None = None
        self._transport: asyncio.SubprocessTransport | None = None
        self._channels: dict[int, tuple[asyncio.Future[Answer], OnItem | None]] = {}
        self._numbers = itertools.count(wire.CONTROL + 1)
        self._unread, self._errors = bytearray(), b""
        self._heard_at: float | None = None
        self._deadline = self._loop.call_later(_LOGIN, self.close, troubles.NEVER_READY)

    @property
    def is_responsive(self) -> bool:
        is_recent = self._heard_at is not None and time.monotonic() - self._heard_at < _SUSPECT
        return is_recent and self.trouble is None

    async def open(self, environment: Mapping[str, str]) -> None:
        """Return when the host is ready. Nothing is sent sooner, as a login script could eat it."""
        ready = self._loop.create_future()
        self._channels[wire.CONTROL] = ready, None
        argv = command_for(self._host, ["link"])
        try:
            await self._loop.subprocess_exec(
                lambda: self, *argv, env=environment, cwd="/", start_new_session=True
            )
        except OSError as error:
            self.close(Trouble("unreachable", f"cannot run {argv[0]}: {error.strerror}"))
        await ready

    async def ask(
        self,
        op: str,
        arguments: Mapping[str, Any],
        on_item: OnItem | None = None,
        request_id: str | None = None,
    ) -> Answer:
        """A caller that stops waiting hangs up on the host's sidecar too."""
        if self.trouble:
            raise LinkLost
        channel, answer = next(self._numbers), self._loop.create_future()
        self._channels[channel] = answer, on_item
        args = {**arguments, "via": "link"}
        request = {"id": request_id or os.urandom(16).hex(), "pid": 0, "op": op, "args": args}
        self._write(wire.framed(channel, json.dumps(request).encode()))
        try:
            return dict(await answer)
        finally:
            if self._channels.pop(channel, None):
                self._write(wire.framed(channel))

    def close(self, trouble: Trouble) -> None:
        if self.trouble:
            return
        self.trouble = trouble
        self._deadline.cancel()
        if transport := self._transport:
            if transport.get_returncode() is None:
                # The group also holds the ssh to a jump host.
                kill_group(transport.get_pid())
            transport.close()
        channels, self._channels = self._channels, {}
        for answer, _ in channels.values():
            if not answer.done():
                answer.set_exception(LinkLost())

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast("asyncio.SubprocessTransport", transport)

    def process_exited(self) -> None:
        self._loop.call_later(_LAST_WORDS, self._explain_exit)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd != _STDOUT:
            self._errors = (self._errors + data)[-_KEPT_OF_STDERR:]
        began = time.monotonic()
        try:
            if fd == _STDOUT and not self.trouble:
                self._read(data)
        except UNREADABLE as error:
            self.close(troubles.unreadable(error))
        if (took := time.monotonic() - began) > _NOTICEABLE and not self.trouble:
            pipe = cast("asyncio.ReadTransport", self._pipe(fd))
            pipe.pause_reading()
            self._loop.call_later(_PAUSE * took, pipe.resume_reading)

    def _read(self, data: bytes) -> None:
        self._unread += data
        if len(self._unread) > wire.LONGEST_LINE + len(data) + 100:
            raise ValueError("a line is longer than 4 MiB")
        lines = []
        if b"\n" in data:
            *lines, self._unread = self._unread.split(b"\n")
        frames = [frame for line in lines if (frame := wire.unframed(bytes(line)))]
        # A long answer on a slow link is a sign of life. A login script's chatter is not.
        if frames or (self._heard_at and wire.MARK in self._unread[:4096]):
            self._heard_at = time.monotonic()
            self._deadline.cancel()
            self._deadline = self._loop.call_later(_LOST, self.close, troubles.SILENT)
        for channel, payload in frames:
            if channel in self._channels:
                self._take(channel, payload)

    def _take(self, channel: int, payload: bytes) -> None:
        answer, on_item = self._channels[channel]
        reply = json.loads(payload) if payload else None
        if answer.done():
            return
        if reply is None:
            answer.set_exception(LinkLost())
        elif "item" in reply:
            if on_item:
                on_item(reply["item"])
            return
        elif "failure" in reply:
            code, message = map(str, reply["failure"])
            detail = dict(reply.get("detail", {}))
            answer.set_exception(Failure(code if code in CODES else "internal", message, detail))
        else:
            answer.set_result(dict(reply["answer"]))
        del self._channels[channel]

    def _explain_exit(self) -> None:
        status = self._transport.get_returncode() if self._transport else None
        errors, was_up = self._errors.decode(errors="replace"), self._heard_at is not None
        self.close(troubles.of_exit(self._host, status, errors, was_up=was_up))

    def _write(self, data: bytes) -> None:
        pipe = cast("asyncio.WriteTransport", self._pipe(_STDIN))
        if not pipe.is_closing():
            pipe.write(data)

    def _pipe(self, fd: int) -> asyncio.BaseTransport | None:
        return self._transport.get_pipe_transport(fd) if self._transport else None
