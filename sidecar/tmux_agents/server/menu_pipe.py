"""The pipe through which `prefix + A` asks for its menu, so that the key starts no Python.

Until the menu is drawn, the user's next keys go to the pane. The key falls back on `key spawn`
when nobody reads the pipe, and that command starts a sidecar or says why it cannot.
"""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import re
import shlex
import time

from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Peer, UnparsedRequest
from tmux_agents.core.tmux_options import ASK_FOR_MENU, assign_hidden
from tmux_agents.host.display_message import display_message
from tmux_agents.host.slow_work import in_own_thread
from tmux_agents.server.request_parser import FindHandler, bind_handler
from tmux_agents.watcher.watcher import Watcher

log = logging.getLogger(__name__)

# Opening a pipe for both reading and writing never blocks, even if the sidecar has just died.
_WRITE = 'kill -0 "$1" && test -p "$2" && echo "$3 $4 $5" 1<>"$2"'
_PRESS = re.compile(r"^(\d+) (\S+) (%\d+)$", re.MULTILINE)
# A menu that opened later than this would take keys that are meant for the pane.
_TOO_LATE = 10
_PIPE_BYTES = 1 << 16


class MenuPipe:
    def __init__(self, watcher: Watcher, path: str, find: FindHandler) -> None:
        self._watcher, self._tmux, self._path, self._find = watcher, watcher.tmux, path, find

    async def open(self) -> None:
        self.close()
        try:
            os.mkfifo(self._path, 0o600)
            pipe = os.open(self._path, os.O_RDWR | os.O_NONBLOCK)
        except OSError as error:
            log.warning("the menu will open more slowly: %s", error)
            return
        asyncio.get_running_loop().add_reader(pipe, self._read, pipe)
        asking = shlex.join(["/bin/sh", "-c", _WRITE, "sh", str(os.getpid()), self._path])
        await asyncio.to_thread(self._tmux.batch, [assign_hidden(ASK_FOR_MENU, asking)])

    def close(self) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._path)

    def _read(self, pipe: int) -> None:
        for at, client, pane in _PRESS.findall(os.fsdecode(os.read(pipe, _PIPE_BYTES))):
            if time.time() - int(at) < _TOO_LATE:
                self._watcher.in_background(self._show(client, pane))
            else:
                log.warning("a key asked for the menu too long ago")

    async def _show(self, client: str, pane: str) -> None:
        peer = Peer(request_id="", pid=os.getpid(), stream=lambda _: None)
        request = UnparsedRequest("menu", {"client": client, "pane": pane}, peer)
        try:
            menu = await bind_handler(request, self._find)()
            await in_own_thread(self._tmux.show_menu, menu["command"])
        except Exception as error:
            said = error if isinstance(error, Failure) else repr(error)
            await asyncio.to_thread(display_message, self._tmux, f"tmux-agents: {said}", client, 8)
            raise
