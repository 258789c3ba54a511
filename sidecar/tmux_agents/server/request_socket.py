"""The sidecar's socket: one JSON line in, one or more JSON lines out."""

from __future__ import annotations

import asyncio
import contextlib
import json
import logging
import os
import socket
import sys
from collections.abc import Awaitable, Callable

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Locally, UnparsedRequest
from tmux_agents.server.request_parser import FindHandler, bind_handler, read_request

log = logging.getLogger(__name__)

_LONGEST_REQUEST = 4 << 20
# A reader that has fallen this far behind is dropped, rather than kept up with in memory.
_BACKLOG = 8 << 20
# From <sys/un.h> on macOS. Python has no names for them.
_SOL_LOCAL, _LOCAL_PEERPID = 0, 2
_ENDED = (OSError, ValueError, asyncio.CancelledError)
# Passes a request to the host that it is about, or else has it answered locally.
Route = Callable[[UnparsedRequest, Locally], Awaitable[Answer]]


def _peer_pid(writer: asyncio.StreamWriter) -> int | None:
    """Ask the kernel for the caller's pid where it can tell, rather than trust the caller."""
    if hasattr(socket, "SO_PEERCRED"):
        level, option = socket.SOL_SOCKET, socket.SO_PEERCRED
    elif sys.platform == "darwin":
        level, option = _SOL_LOCAL, _LOCAL_PEERPID
    else:
        return None
    connection = writer.get_extra_info("socket")
    return int.from_bytes(connection.getsockopt(level, option, 4), sys.byteorder)


class RequestSocket:
    def __init__(self, path: str, find: FindHandler, route: Route, ready: Callable[[], bool]):
        self._path, self._find, self._route, self._ready = path, find, route, ready
        self._server: asyncio.Server | None = None

    async def listen(self) -> None:
        self._server = await asyncio.start_unix_server(
            self._serve, self._path, limit=_LONGEST_REQUEST
        )
        os.chmod(self._path, 0o600)

    def close(self) -> None:
        if self._server:
            self._server.close()
            with contextlib.suppress(FileNotFoundError):
                os.unlink(self._path)

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        def send(line: Answer) -> None:
            if writer.transport.get_write_buffer_size() > _BACKLOG:
                writer.transport.abort()
            elif not writer.is_closing():
                writer.write(json.dumps(line).encode() + b"\n")

        with contextlib.closing(writer), contextlib.suppress(*_ENDED):
            line = await reader.readline()
            # Hanging up unanswered makes the caller try again, with whoever listens then.
            if not line or not self._ready():
                return
            answering = asyncio.ensure_future(self._answer(line, _peer_pid(writer), send))
            hung_up = asyncio.ensure_future(reader.read(1))
            try:
                await asyncio.wait([answering, hung_up], return_when=asyncio.FIRST_COMPLETED)
            finally:
                answering.cancel()
                hung_up.cancel()
            if hung_up.done() and not hung_up.cancelled():
                hung_up.exception()

    async def _locally(self, request: UnparsedRequest) -> Answer:
        return await bind_handler(request, self._find)()

    async def _answer(self, line: bytes, pid: int | None, send: Callable[[Answer], None]) -> None:
        try:
            request = read_request(line, pid, lambda item: send({"item": item}))
            send({"answer": await self._route(request, self._locally)})
        except Failure as failure:
            # An earlier release's client takes exactly two items in `failure`.
            detail = {"detail": failure.detail} if failure.detail else {}
            send({"failure": [failure.code, str(failure)], **detail})
        except Exception as error:
            log.exception("a request failed")
            send(
                {"failure": ["internal", f"{error!r}; `tmux-agents sidecar status` names the log"]}
            )
