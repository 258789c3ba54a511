"""Binding keys, placing badges and showing warnings again whenever the user's settings change."""

from __future__ import annotations

import asyncio
import logging
import shlex

from tmux_agents.core.errors import Failure
from tmux_agents.core.tmux_options import GLOBAL, SIDECAR_SOCKET, assign, assign_hidden
from tmux_agents.features.plugin import badge_placement, summary_click
from tmux_agents.features.plugin.setup import SETTINGS, arrange, ask_exactly, definitions
from tmux_agents.features.plugin.welcome import Welcome
from tmux_agents.host.display_message import display_message
from tmux_agents.host.paths import ServerPaths
from tmux_agents.host.tmux import show, version_of
from tmux_agents.watcher.watcher import Watcher

log = logging.getLogger(__name__)

# A theme sets its options one by one; wait until it has finished.
_THEME_SETTLES = 0.5
# What was said is kept in tmux, so that a new sidecar does not say it again.
_TOLD = "@agent-told"
_WARNING_SECONDS = 10


class ConfigReload:
    def __init__(self, watcher: Watcher, paths: ServerPaths) -> None:
        self._watcher, self._tmux, self._paths = watcher, watcher.tmux, paths
        self._settings: list[str] = []
        self._changed = asyncio.Event()
        self._untold = False
        self._key_notices: list[str] = []
        self._welcome = Welcome(watcher)
        watcher.ask_with_each_listing([" ; ".join(SETTINGS)]).subscribe(self._listed)
        watcher.events.config_changed.subscribe(self._changed.set)

    @property
    def warnings(self) -> list[str]:
        return [*self._watcher.config.problems, *self._key_notices]

    async def install(self) -> None:
        # It writes a byte, because emptying an empty file does not change its time everywhere.
        poke = f"umask 077; echo 2>/dev/null >{shlex.quote(self._paths.spool)}/poke || true"
        commands = [
            assign(GLOBAL, "@agent-poke", poke),
            assign_hidden(SIDECAR_SOCKET, self._paths.socket),
            *definitions(self._tmux, as_sidecar=True),
        ]
        await asyncio.to_thread(self._tmux.batch, commands)

    def reload(self) -> None:
        """Follow a reload of tmux.conf now, and again when the plugins after ours have loaded."""
        self._watcher.check_config()
        self._changed.set()
        asyncio.get_running_loop().call_later(3, self._changed.set)

    async def run(self) -> None:
        while True:
            await self._changed.wait()
            await asyncio.sleep(_THEME_SETTLES)
            self._changed.clear()
            try:
                self._key_notices = await asyncio.to_thread(arrange, self._tmux)
                await asyncio.to_thread(self._bind_click)
                has_warned = await asyncio.to_thread(self._tell)
                self._welcome.keys_bound(busy_for=_WARNING_SECONDS if has_warned else 0)
            except Failure as failure:
                log.warning("%s", failure)
                self._settings = []

    def _listed(self, settings: list[str]) -> None:
        if settings != self._settings or (self._untold and self._watcher.clients):
            self._settings = settings
            self._changed.set()
        elif not self._untold:
            self._welcome.offer()

    def _bind_click(self) -> None:
        """The load leaves this to us, because tmux.conf may go on to bind the same mouse keys."""
        questions = [show("#{version}"), summary_click.LISTING, "show-options -g"]
        questions += [f"show-options -gqv {name}" for name in summary_click.OPTIONS]
        version, listing, others, *values = ask_exactly(self._tmux, questions)
        options = dict(zip(summary_click.OPTIONS, values, strict=True))
        others = badge_placement.other_formats(others)
        commands = summary_click.bind(version_of(version), options, others, listing)
        for complaint in self._tmux.batch(commands):
            log.warning("cannot bind the click on the summary: %s", complaint)

    def _tell(self) -> bool:
        """Show the warnings that the user has not seen, and return whether there were any."""
        warnings = self.warnings
        self._untold = bool(warnings) and not self._watcher.clients
        if self._untold:
            return False
        told = self._tmux.run("show-options", "-gqv", _TOLD)
        if news := [warning for warning in warnings if warning not in told]:
            log.warning("%s", "; ".join(news))
            display_message(self._tmux, "tmux-agents: " + "; ".join(news), seconds=_WARNING_SECONDS)
        if told != " ".join(warnings):
            self._tmux.batch([assign(GLOBAL, _TOLD, " ".join(warnings))])
        return bool(news)
