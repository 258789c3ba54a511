"""The sidecar's parts, put together. It ends with its server, and makes way for updates."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from tmux_agents import __version__
from tmux_agents.agents.config import load_config
from tmux_agents.core.errors import Failure
from tmux_agents.core.tmux_options import GLOBAL, HEARTBEAT, assign, assign_hidden
from tmux_agents.features.launch.choices import OfferRequests
from tmux_agents.features.launch.requests import LaunchRequests
from tmux_agents.features.launch.shell_environment import ShellEnvironment
from tmux_agents.features.menu.requests import MenuRequests
from tmux_agents.features.messages.outbox_status import OutboxStatus
from tmux_agents.features.messages.requests import MessageRequests
from tmux_agents.features.monitor.requests import ObserverRequests
from tmux_agents.features.notifications.notifier import Notifier
from tmux_agents.features.plugin.config_reload import ConfigReload
from tmux_agents.features.plugin.setup import check_version
from tmux_agents.features.restore.requests import RestoreRequests
from tmux_agents.features.status.requests import BadgeRequests
from tmux_agents.features.stop.requests import StopRequests
from tmux_agents.features.teamwork.policy_checks import PolicyChecks
from tmux_agents.host import installation
from tmux_agents.host.capabilities import must_poll, process_table
from tmux_agents.host.clock import Clock
from tmux_agents.host.file_watch import terminals_can_be_watched
from tmux_agents.host.hook_events import close_to_hooks
from tmux_agents.host.paths import ServerPaths
from tmux_agents.host.pidfds import open_pidfd
from tmux_agents.host.tmux import Tmux
from tmux_agents.server.periodic import run_periodic_checks
from tmux_agents.server.request_socket import Answer, Request, RequestSocket
from tmux_agents.server.store_health import StoreHealth
from tmux_agents.store.history import prune
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.store.store import Store
from tmux_agents.watcher.events import Events
from tmux_agents.watcher.hook_receiver import HookReceiver
from tmux_agents.watcher.roster import Roster
from tmux_agents.watcher.watcher import Watcher

log = logging.getLogger(__name__)

# Exit statuses that scripts/supervise knows.
DONE, _REPLACE_ME = 0, 75
_PRUNING = 3600.0
_LAST_DELIVERIES = 5.0
# pip's upgrade, or a fresh clone, takes all the files away for a moment.
_REINSTALLING = 5.0


class Sidecar:
    def __init__(self, paths: ServerPaths, store: Store) -> None:
        self._paths, self._store = paths, store
        self._code = installation.fingerprint()
        self._tmux = Tmux(paths.tmux_socket)
        about = self._tmux.run("display-message", "-p", "#{pid} #{start_time} #{version}")
        pid, start_time, version = about.split(maxsplit=2)
        check_version(version)
        self._table = process_table()
        self._server = self._table.get(int(pid))
        if self._server is None:
            raise Failure("no_server", "the tmux server's process cannot be seen from here")
        events = Events()
        roster = Roster(store, f"{pid}-{start_time}", self._table, events)
        polling = must_poll() or not terminals_can_be_watched()
        self._watcher = Watcher(
            self._tmux, self._table, roster, events, load_config(), polling=polling
        )
        self._config_reload = ConfigReload(self._watcher, paths)
        self._listener = HookReceiver(self._watcher, paths)
        self._notifier = Notifier(self._watcher)
        self._post = OutboxStatus(self._watcher, MessageRows(store), paths.state)
        policy = PolicyChecks(self._watcher, self._post.outbox.rows, self._config_reload)
        messages = MessageRequests(self._watcher, self._post.outbox, policy)
        shell = ShellEnvironment(self._tmux, paths.state)
        offers = OfferRequests(self._watcher, self._config_reload, shell)
        self._launches = LaunchRequests(self._watcher, self._config_reload, messages, policy, shell)
        handlers = {
            **messages.handlers,
            **ObserverRequests(self._watcher, self._post.outbox).handlers,
            **offers.handlers,
            **self._launches.handlers,
            **StopRequests(self._watcher, policy).handlers,
            **RestoreRequests(self._watcher, self._config_reload, self._launches.restorer).handlers,
            **MenuRequests(self._watcher, offers.handlers["choices"]).handlers,
            **BadgeRequests(self._watcher, self._config_reload).handlers,
            "status": self._status,
            "load": self._load,
        }
        self._service = RequestSocket(paths.socket, handlers, self._is_serving)
        self._ending: asyncio.Future[int] = asyncio.Future()
        self._check_update = asyncio.Event()
        self._clock = Clock()
        self._watcher.before_looking = self._before_looking

    async def run(self) -> int:
        loop = asyncio.get_running_loop()
        # A menu or a popup holds its thread for as long as it is open.
        loop.set_default_executor(ThreadPoolExecutor(32))
        loop.add_signal_handler(signal.SIGTERM, self._end, DONE)
        if self._server and not self._watcher.polling:
            # If it has just ended, the first word to it will say so.
            with contextlib.suppress(ProcessLookupError):
                loop.add_reader(open_pidfd(self._server.pid), self._end, DONE)
        log.info("started: pid %d, version %s", os.getpid(), __version__)
        await self._config_reload.install()
        await self._watcher.start(self._paths.spool)
        self._listener.open()
        self._post.open()
        self._launches.launcher.recover()
        await self._service.listen()
        self._config_reload.reload()
        jobs = (
            self._watcher.run,
            self._config_reload.run,
            lambda: run_periodic_checks(self._watcher, self._each_round, self._each_sweep),
            StoreHealth(self._watcher, self._store).run,
            self._follow_updates,
            self._prune,
        )
        tasks: list[asyncio.Future[Any]] = [asyncio.ensure_future(job()) for job in jobs]
        try:
            done, _ = await asyncio.wait([self._ending, *tasks], return_when="FIRST_COMPLETED")
            if self._server_lives():
                await self._post.outbox.finish(_LAST_DELIVERIES)
        finally:
            self._service.close()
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
        now = self._table.get(self._server.pid) if self._server else None
        return bool(self._server and now and now.born == self._server.born)

    def _is_serving(self) -> bool:
        if not self._server_lives():
            self._end(DONE)
        return not self._ending.done()

    def _each_round(self) -> None:
        if not self._is_serving():
            return
        self._listener.collect()
        paths = self._paths
        if not all(map(os.path.exists, (paths.socket, paths.spool, paths.events))):
            # A logout can take the runtime folder away. A successor chooses anew.
            self._end(_REPLACE_ME)

    def _each_sweep(self) -> None:
        self._config_reload.check_config()
        self._store.mend()
        self._check_update.set()

    def _before_looking(self) -> None:
        if not self._server_lives():
            # Another may have its socket by now, and the same pane ids.
            self._end(DONE)
            raise Failure("no_server", "the tmux server has ended")
        if seconds := self._clock.set_back_by():
            log.warning("the clock was set back by %d s", seconds)
            self._watcher.roster.follow_clock(seconds)
            # Every time that is kept in memory now lies ahead. A successor has none.
            self._end(_REPLACE_ME)

    def _next_server_waits(self) -> bool:
        """One that loaded the plugin while we still held the lock has no sidecar."""
        with contextlib.suppress(Failure):
            return bool(self._tmux.run("display-message", "-p", f"#{{{HEARTBEAT}}}"))
        return False

    async def _prune(self) -> None:
        while True:
            self._post.forget(prune(self._store, time.time()))
            for profile in list(self._watcher.config.profiles.values()):
                if profile.adapter and (home := profile.home(os.environ, "/")):
                    profile.adapter.prune(home, self._watcher.table, time.time())
            await asyncio.sleep(_PRUNING)

    async def _follow_updates(self) -> None:
        while True:
            await self._check_update.wait()
            self._check_update.clear()
            code = installation.fingerprint()
            if code is None:
                log.info("the plugin's files have gone")
                await asyncio.sleep(_REINSTALLING)
                code = installation.fingerprint()
            if code is None:
                # They may yet be back when this process ends, which looks once more.
                self._end(_REPLACE_ME)
            elif code != self._code:
                self._code = code
                if await asyncio.to_thread(_new_code_runs):
                    self._end(_REPLACE_ME)

    async def _status(self, _request: Request) -> Answer:
        return {
            "pid": os.getpid(),
            "version": __version__,
            "polling": self._watcher.polling,
            "agents": len(self._watcher.roster.infos),
            "short_of_watches": not self._watcher.polling and self._watcher.is_blind,
            "store_trouble": self._store.complaint if self._store.trouble else None,
            "warnings": self._config_reload.warnings + self._store.warnings,
        }

    async def _load(self, _request: Request) -> Answer:
        self._config_reload.reload()
        self._check_update.set()
        return {"warnings": self._watcher.config.problems}


def _new_code_runs() -> bool:
    """This also builds the new code's environment, if its pins have changed."""
    try:
        check = [*installation.launcher(), "sidecar", "check"]
        done = subprocess.run(check, capture_output=True, timeout=600, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        log.warning("keeping the old code: %s", error)
        return False
    if done.returncode:
        log.warning("keeping the old code: %s", done.stderr[-2000:].decode(errors="replace"))
    return done.returncode == 0
