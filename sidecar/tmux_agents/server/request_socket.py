"""The sidecar's socket: one JSON line in, one or more JSON lines out."""

from __future__ import annotations

import asyncio
import contextlib
import json
import logging
import os
import socket
import sys
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Any

from tmux_agents.core.errors import Failure

log = logging.getLogger(__name__)

Answer = dict[str, Any]
_LONGEST_REQUEST = 4 << 20
# A reader that has fallen this far behind is dropped, rather than kept up with in memory.
_BACKLOG = 8 << 20
_ENDED = (OSError, ValueError, asyncio.CancelledError)


@dataclass(frozen=True)
class Request:
    # The same for each retry, so that what must happen once can be keyed on it.
    id: str
    pid: int
    arguments: Mapping[str, Any]
    # Sends a line ahead of the answer.
    stream: Callable[[Answer], None]

    def __getitem__(self, name: str) -> Any:
        return self.arguments.get(name)


Handler = Callable[[Request], Awaitable[Answer]]


def _peer(writer: asyncio.StreamWriter) -> int | None:
    """The caller's pid from the kernel, where it tells: who is asking must not be a claim."""
    if not hasattr(socket, "SO_PEERCRED"):
        return None
    connection = writer.get_extra_info("socket")
    return int.from_bytes(
        connection.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 4), sys.byteorder
    )


class RequestSocket:
    def __init__(self, path: str, handlers: Mapping[str, Handler], ready: Callable[[], bool]):
        self._path, self._handlers, self._ready = path, handlers, ready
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
            answering = asyncio.ensure_future(self._answer(line, _peer(writer), send))
            hung_up = asyncio.ensure_future(reader.read(1))
            try:
                await asyncio.wait([answering, hung_up], return_when=asyncio.FIRST_COMPLETED)
            finally:
                answering.cancel()
                hung_up.cancel()
            if hung_up.done() and not hung_up.cancelled():
                hung_up.exception()

    async def _answer(self, line: bytes, peer: int | None, send: Callable[[Answer], None]) -> None:
        try:
            message = json.loads(line)
            handler = self._handlers.get(message["op"])
            if handler is None:
                raise Failure("version_mismatch", "run `tmux-agents sidecar restart`, then retry")
            request = Request(
                message["id"],
                peer or message["pid"],
                message["args"],
                lambda item: send({"item": item}),
            )
            send({"answer": await handler(request)})
        except Failure as failure:
            send({"failure": [failure.code, str(failure)]})
        except Exception as error:
            log.exception("a request failed")
            send(
                {"failure": ["internal", f"{error!r}; `tmux-agents sidecar status` names the log"]}
            )
