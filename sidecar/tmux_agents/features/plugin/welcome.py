"""Telling a new user which keys to press, once."""

from __future__ import annotations

import asyncio
import contextlib
import os
import time

from tmux_agents.core.errors import Failure
from tmux_agents.core.tmux_options import is_on
from tmux_agents.features.plugin import key_bindings
from tmux_agents.host.display_message import display_message
from tmux_agents.host.paths import state_folder
from tmux_agents.host.tmux import show
from tmux_agents.watcher.watcher import Watcher

_SECONDS = 15
# Any key dismisses a message, and so do a terminal's first reports. tmux counts in whole seconds.
_QUIET_SECONDS = 2
_RETRY_SECONDS = 0.5
_QUESTIONS = (
    "show-options -gqv @agents-welcome",
    show("#{?#{==:#{prefix},None},#{prefix2},#{prefix}}"),
    key_bindings.LISTINGS[1],
    # A control client has no height, and no status line.
    "list-clients -F '#{?client_height,#{client_activity} #{client_name},}'",
)


class Welcome:
    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._tmux = watcher, watcher.tmux
        # It is outside the server's own folder, since it stands for all the user's servers.
        self._stamp = os.path.join(state_folder(), "welcomed")
        self._is_due = False
        self._not_before = 0.0
        self._task: asyncio.Task[None] | None = None

    def keys_bound(self, *, busy_for: float) -> None:
        """Say that the keys are in place. Another message shows for `busy_for` seconds yet."""
        self._is_due = not os.path.exists(self._stamp)
        self._not_before = max(self._not_before, time.monotonic() + busy_for)
        self.offer()

    def offer(self) -> None:
        """Show the message soon, if it is due and someone is attached."""
        is_waiting = self._task is not None and not self._task.done()
        if self._is_due and not is_waiting and any(c.height for c in self._watcher.clients):
            self._task = self._watcher.in_background(self._show_when_quiet())

    async def _show_when_quiet(self) -> None:
        while self._is_due and any(client.height for client in self._watcher.clients):
            if time.monotonic() >= self._not_before:
                with contextlib.suppress(Failure):
                    self._is_due = not await asyncio.to_thread(self._show)
            await asyncio.sleep(_RETRY_SECONDS)

    def _show(self) -> bool:
        """Show the message if this is a good moment. Return False if it should be tried again."""
        wanted, prefix, notes, clients = self._tmux.ask(_QUESTIONS)
        text = key_bindings.introduce(prefix.strip(), notes)
        if not (is_on(wanted) and text):
            return True
        rows = [row.split(" ", 1) for row in clients.split("\n") if row]
        activity, client = max(((int(at), name) for at, name in rows), default=(0, ""))
        if not client or 0 <= time.time() - activity < _QUIET_SECONDS:
            return False
        try:
            os.close(os.open(self._stamp, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
        except OSError:
            # Another server came first, or nothing can be saved and it would show at every start.
            return True
        display_message(self._tmux, text, client, _SECONDS)
        return True
