"""The sidecar's life: it starts its jobs, ends with its server, and makes way for updates."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import signal
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tmux_agents import __version__
from tmux_agents.core.errors import Failure
from tmux_agents.core.protocol import Answer, Handlers, Request
from tmux_agents.core.tmux_options import GLOBAL, HEARTBEAT, assign, assign_hidden
from tmux_agents.host.capabilities import process_table
from tmux_agents.host.heap import release_free_memory
from tmux_agents.host.hook_events import close_to_hooks
from tmux_agents.host.paths import ServerPaths
from tmux_agents.host.tmux import Tmux
from tmux_agents.server.menu_pipe import MenuPipe
from tmux_agents.server.periodic import run_periodic_checks
from tmux_agents.server.request_socket import RequestSocket
from tmux_agents.server.store_health import StoreHealth
from tmux_agents.server.updates import Updates
from tmux_agents.server.wiring import Features
from tmux_agents.store.history import prune
from tmux_agents.store.store import Store
from tmux_agents.watcher.hook_receiver import HookReceiver
from tmux_agents.watcher.tmux_server import identify_server
from tmux_agents.watcher.watcher import Watcher

log = logging.getLogger(__name__)

# Exit statuses that scripts/supervise knows.
DONE, _REPLACE_ME = 0, 75
_PRUNING = 3600.0


class Sidecar:
    def __init__(self, paths: ServerPaths, store: Store) -> None:
        self._paths, self._store = paths, store
        self._updates = Updates(lambda: self._end(_REPLACE_ME))
        self._tmux = Tmux(paths.tmux_socket)
        table = process_table()
        server = identify_server(self._tmux, table)
        self._watcher = Watcher(self._tmux, server, table, store)
        self._hooks = HookReceiver(self._watcher, paths)
        self._features = Features(self._watcher, store, paths)
        self._config_reload = self._features.config_reload
        own: Handlers = {"status": self._status, "load": self._load}
        self._socket = RequestSocket(
            paths.socket,
            lambda op: own.get(op) or self._features.handler_for(op),
            self._features.route,
            self._is_serving,
        )
        self._menu_pipe = MenuPipe(self._watcher, paths.menu_pipe, self._features.handler_for)
        self._ending: asyncio.Future[int] = asyncio.Future()
        self._watcher.events.server_ended.subscribe(lambda: self._end(DONE))
        # Every time that is kept in memory then lies in the future. A successor has none.
        self._watcher.events.clock_set_back.subscribe(lambda: self._end(_REPLACE_ME))

    async def run(self) -> int:
        loop = asyncio.get_running_loop()
        # These threads only call tmux. Anything that may take longer uses `in_own_thread`.
        loop.set_default_executor(ThreadPoolExecutor(32))
        loop.add_signal_handler(signal.SIGTERM, self._end, DONE)
        server_exit = self._watcher.watches.exits(lambda _: self._end(DONE))
        server_exit.watch("tmux", self._watcher.server.process.pid)
        log.info("started: pid %d, version %s", os.getpid(), __version__)
        await self._config_reload.install()
        await self._watcher.start(self._paths.spool)
        self._hooks.open()
        self._features.recover()
        await self._socket.listen()
        await self._menu_pipe.open()
        self._config_reload.reload()
        jobs = (
            self._watcher.run,
            self._config_reload.run,
            lambda: run_periodic_checks(self._watcher, self._each_round, self._each_sweep),
            StoreHealth(self._watcher, self._store).run,
            self._updates.run,
            self._prune,
        )
        tasks: list[asyncio.Future[Any]] = [asyncio.ensure_future(job()) for job in jobs]
        try:
            done, _ = await asyncio.wait([self._ending, *tasks], return_when="FIRST_COMPLETED")
            self._menu_pipe.close()
            if self._server_lives():
                await self._features.finish()
        finally:
            self._socket.close()
        for finished in done:
            finished.result()
        if self._ending.result() == DONE:
            with contextlib.suppress(OSError):
                close_to_hooks(self._paths)
        if self._ending.result() == DONE and self._server_lives():
            with contextlib.suppress(Failure):
                down = [assign_hidden(HEARTBEAT, "0"), assign(GLOBAL, "@agent-redraw", None)]
                self._tmux.batch(down)
        elif not self._server_lives() and self._next_server_waits():
            return _REPLACE_ME
        return self._ending.result()

    def _end(self, status: int) -> None:
        if not self._ending.done():
            self._ending.set_result(status)

    def _server_lives(self) -> bool:
        return self._watcher.server.lives(self._watcher.table)

    def _is_serving(self) -> bool:
        if not self._server_lives():
            self._end(DONE)
        return not self._ending.done()

    def _each_round(self) -> None:
        if not self._is_serving():
            return
        self._hooks.collect()
        paths = self._paths
        if not all(map(os.path.exists, (paths.socket, paths.spool, paths.events))):
            # A logout can take the runtime folder away. A successor chooses anew.
            self._end(_REPLACE_ME)

    def _each_sweep(self) -> None:
        self._watcher.check_config()
        self._store.mend()
        self._updates.glance()
        release_free_memory()

    def _next_server_waits(self) -> bool:
        """Whether a new server loaded the plugin while we held the lock, and so has no sidecar."""
        with contextlib.suppress(Failure):
            return bool(self._tmux.run("display-message", "-p", f"#{{{HEARTBEAT}}}"))
        return False

    async def _prune(self) -> None:
        while True:
            self._features.forget_messages(prune(self._store, time.time()))
            for profile in list(self._watcher.config.profiles.values()):
                if profile.records and profile.records.is_ours:
                    home = profile.home(os.environ, "/") or ""
                    profile.records.adapter.prune(home, self._watcher.table, time.time())
            await asyncio.sleep(_PRUNING)

    async def _status(self, request: Request) -> Answer:
        polling = self._watcher.watches.polling
        return {
            "pid": os.getpid(),
            "version": __version__,
            "polling": polling,
            "agents": len(self._watcher.roster.infos),
            "short_of_watches": not polling and self._watcher.is_blind,
            "store_trouble": self._store.complaint if self._store.trouble else None,
            "warnings": self._config_reload.warnings + self._store.warnings,
        }

    async def _load(self, request: Request) -> Answer:
        self._config_reload.reload()
        self._updates.check()
        return {"warnings": self._watcher.config.problems}
