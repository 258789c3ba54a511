"""Runs the process of one `nfx ask`, and splits its output into lines."""

from __future__ import annotations

import asyncio
import contextlib
import subprocess
from collections.abc import Callable, Sequence

import psutil

from tmux_agents.host.timeouts import within

_LONGEST_LINE = 16 << 20
# A command that nfx left running can hold the pipes open for ever.
_DRAIN_SECONDS = 0.3
STDOUT, STDERR = 1, 2


class Run(asyncio.SubprocessProtocol):
    """One nfx process.

    `on_line` gets each line with its descriptor, or None for a line that is too long.
    """

    def __init__(self, on_line: Callable[[int, bytes | None], None]) -> None:
        self._on_line = on_line
        self._lines: dict[int, bytearray | None] = {STDOUT: bytearray(), STDERR: bytearray()}
        self._exited, self._closed = asyncio.Event(), asyncio.Event()
        self._transport: asyncio.SubprocessTransport | None = None
        # The last signal that it was sent, or is to be sent once it has started.
        self.signalled: int | None = None

    async def run(self, argv: Sequence[str], data: bytes) -> int:
        """Run nfx and return its exit status.

        It shares our process group, so that it ends with the pane.
        """
        transport, _ = await asyncio.get_running_loop().subprocess_exec(
            lambda: self, *argv, stdin=subprocess.PIPE if data else subprocess.DEVNULL
        )
        self._transport = transport
        with contextlib.closing(transport):
            if isinstance(pipe := transport.get_pipe_transport(0), asyncio.WriteTransport):
                pipe.write(data)
                pipe.write_eof()
            if self.signalled:
                self.signal(self.signalled)
            await self._exited.wait()
            await within(_DRAIN_SECONDS, self._closed.wait())
            for descriptor, line in self._lines.items():
                if line is None or line:
                    self._end_line(descriptor)
            self._lines.clear()
            return transport.get_returncode() or 0

    def signal(self, number: int) -> None:
        """Signal the process and its descendants, as a terminal would. It may be a wrapper."""
        self.signalled = number
        if self._transport is None or self._transport.get_returncode() is not None:
            return
        with contextlib.suppress(psutil.Error):
            process = psutil.Process(self._transport.get_pid())
            for each in (process, *process.children(recursive=True)):
                with contextlib.suppress(psutil.Error):
                    each.send_signal(number)

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        for number, piece in enumerate(data.split(b"\n") if self._lines else ()):
            if number:
                self._end_line(fd)
            if (line := self._lines[fd]) is not None:
                line += piece
                self._lines[fd] = line if len(line) <= _LONGEST_LINE else None

    def process_exited(self) -> None:
        self._exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._closed.set()

    def _end_line(self, descriptor: int) -> None:
        line, self._lines[descriptor] = self._lines[descriptor], bytearray()
        self._on_line(descriptor, None if line is None else bytes(line))
