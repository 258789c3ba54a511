"""This machine's end of a link. It joins each channel on stdin and stdout to the sidecar's socket.

It ends with the sidecar, so a link always runs the code that is installed.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import shlex
import signal
import socket
import sys
import time

from tmux_agents.client.sidecar_client import PATIENCE
from tmux_agents.core.errors import Failure
from tmux_agents.core.quoting import expanded_once
from tmux_agents.features.hosts import wire
from tmux_agents.host.installation import launcher
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.call import Call

_STDIN, _CHUNK = 0, 1 << 20
# A sidecar that has died or been updated is replaced within this many seconds.
_REPLACED = 1.5
# The other side pings every few seconds. After this many without a byte, SIGALRM ends this process,
# even in a write that is stuck, and so ends the requests that were open.
_ABANDONED = 20
# Pings are not read during a long write, which gets a second more for so many bytes.
_SLOWEST = 16 << 10
_TOO_LONG = {"failure": ["internal", "the answer is over 4 MiB; run the command on that machine"]}


def serve_link(call: Call) -> int:
    # A login script may have left a line unfinished.
    sys.stdout.buffer.write(b"\n")
    try:
        path = _sidecar_socket(call)
    except Failure as failure:
        _send(wire.CONTROL, json.dumps({"failure": [failure.code, str(failure)]}).encode())
        return 1
    _send(wire.CONTROL, b'{"answer": {}}')
    with contextlib.suppress(ConnectionError, FileNotFoundError):
        _Bridge(path).run()
    return 0


class _Bridge:
    def __init__(self, path: str) -> None:
        self._path = path
        self._sockets: dict[int, socket.socket] = {}
        # The unfinished line of each channel. That of stdin is kept under `CONTROL`.
        self._unread: dict[int, bytes] = {}

    def run(self) -> None:
        signal.alarm(_ABANDONED)
        while True:
            waiting = select.poll()
            for each in (_STDIN, *(each.fileno() for each in self._sockets.values())):
                waiting.register(each, select.POLLIN)
            ready = {descriptor for descriptor, _ in waiting.poll()}
            # The stream of events is the oldest channel, so an event precedes a later answer.
            for channel in [c for c, each in self._sockets.items() if each.fileno() in ready]:
                self._pass_answers(channel)
            if _STDIN in ready and not self._pass_requests():
                return

    def _pass_requests(self) -> bool:
        """Return False when the link has ended. A request that it cut short is dropped."""
        data = os.read(_STDIN, _CHUNK)
        signal.alarm(_ABANDONED)
        lines = self._lines(wire.CONTROL, data)
        if data and not lines:
            # The pings wait behind a long request, so show that the link is alive.
            _send(wire.CONTROL)
        for channel, request in filter(None, map(wire.unframed, lines)):
            if request:
                self._sockets[channel] = connection = socket.socket(socket.AF_UNIX)
                connection.connect(self._path)
                connection.sendall(request + b"\n")
            else:
                self._close(channel)
        return bool(data)

    def _pass_answers(self, channel: int) -> None:
        data = b""
        with contextlib.suppress(ConnectionError):
            data = self._sockets[channel].recv(_CHUNK)
        lines = self._lines(channel, data)
        is_too_long = max(map(len, [*lines, self._unread[channel]])) > wire.LONGEST_LINE
        for line in [json.dumps(_TOO_LONG).encode()] if is_too_long else lines:
            _send(channel, line)
        if is_too_long or not data:
            self._close(channel)
            _send(channel)

    def _lines(self, channel: int, data: bytes) -> list[bytes]:
        *lines, self._unread[channel] = (self._unread.get(channel, b"") + data).split(b"\n")
        return lines

    def _close(self, channel: int) -> None:
        self._unread.pop(channel, None)
        if connection := self._sockets.pop(channel, None):
            connection.close()


def _send(channel: int, line: bytes = b"") -> None:
    if len(line) > 4 * _SLOWEST:
        signal.alarm(signal.alarm(0) + len(line) // _SLOWEST)
    sys.stdout.buffer.write(wire.framed(channel, line))
    sys.stdout.buffer.flush()


def _sidecar_socket(call: Call) -> str:
    """Have tmux start a sidecar if none runs, since a login's environment is not the user's."""
    tmux, began, has_asked = Tmux(call.paths.tmux_socket), time.monotonic(), False
    while not (path := call.sidecar.running_socket()):
        tmux.run("display-message", "-p", "")
        if os.path.exists(call.paths.unloaded):
            raise Failure(
                "no_sidecar", "the plugin is unloaded there; run `tmux-agents load` there"
            )
        if time.monotonic() > began + PATIENCE:
            raise Failure(
                "no_sidecar", "its sidecar does not start; run `tmux-agents doctor` there"
            )
        if time.monotonic() > began + _REPLACED and not has_asked:
            load = shlex.join([*launcher(), "-S", tmux.socket, "load"])
            tmux.run("run-shell", "-b", f"{expanded_once(load)} >/dev/null 2>&1 || true")
            has_asked = True
        time.sleep(0.1)
    return path
