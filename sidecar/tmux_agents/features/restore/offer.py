"""Which lost agents the summary and the menu offer to restore."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Iterable, Iterator
from dataclasses import replace

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.subscribers import Subscribers
from tmux_agents.features.restore import resurrect
from tmux_agents.features.restore.lost import find_lost
from tmux_agents.host.tmux import show
from tmux_agents.store.agent_rows import StoredAgent
from tmux_agents.watcher.watcher import Watcher


class RestoreOffer:
    """Agents are lost only between servers, so once none is left to offer, this does nothing."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher, self._roster = watcher, watcher.roster
        # These are oldest first, and empty while something is bringing them back.
        self.agents: list[AgentInfo] = []
        self.changed: Subscribers[[]] = Subscribers()
        self._lost: list[AgentInfo] = []
        self._is_open = False
        self._restores = 0
        self._awaiting_resurrect: asyncio.TimerHandle | None = None
        self._turn = asyncio.Lock()
        # The roster's revision at the last look, and what `_lost` was worked out from.
        self._revision: object = None
        self._basis: object = None
        watcher.events.looked.subscribe(self._follow_roster)

    def start(self) -> None:
        """Look for lost agents. The watcher has had its first look."""
        if any(map(is_offered, self._roster.exited.lost())):
            self._is_open = True
            self._watcher.in_background(self._start())

    async def current(self) -> list[AgentInfo]:
        await self._refresh()
        return self.agents

    async def dismiss(self, rows: Iterable[StoredAgent]) -> None:
        """Stop offering these. They stay lost, so `restore` still brings them back."""
        for row in filter(is_offered, rows):
            self._roster.exited.amend(replace(row, origin=replace(row.origin, dismissed=True)))
        await self._refresh()

    def await_resurrect(self, seconds: float) -> None:
        """Offer nothing until tmux-resurrect has finished, or this time has passed."""
        if self._awaiting_resurrect:
            self._awaiting_resurrect.cancel()
        later = asyncio.get_running_loop().call_later
        self._awaiting_resurrect = later(seconds, self.stop_awaiting_resurrect)
        self._announce()

    def stop_awaiting_resurrect(self) -> None:
        if self._awaiting_resurrect:
            self._awaiting_resurrect.cancel()
        self._awaiting_resurrect = None
        self._announce()

    @contextlib.contextmanager
    def restoring(self) -> Iterator[None]:
        """Offer nothing inside this block."""
        self._restores += 1
        self._announce()
        try:
            yield
        finally:
            self._restores -= 1
            self._announce()

    async def _start(self) -> None:
        # Whoever asks meanwhile waits for the turn, and so is not offered what continuum restores.
        async with self._turn:
            with contextlib.suppress(Failure):
                question = [show(resurrect.AUTOMATIC_RESTORE)]
                [answer] = await asyncio.to_thread(self._watcher.tmux.ask, question)
                if seconds := resurrect.continuum_due_within(answer, time.time()):
                    self.await_resurrect(seconds)
        await self._refresh()

    def _follow_roster(self) -> None:
        if not self._is_open:
            return
        revision = (self._roster.revision, self._roster.exited.revision)
        if revision != self._revision:
            self._revision = revision
            self._watcher.in_background(self._refresh())

    async def _refresh(self) -> None:
        async with self._turn:
            if not self._is_open:
                return
            conversations = {
                (each.id, each.conversation_id) for each in self._roster.infos.values()
            }
            # An agent that is being resumed may yet fail, and then it is lost again.
            launching = bool(self._roster.pending_launches.held)
            basis = (conversations, self._roster.exited.revision, launching)
            if basis == self._basis:
                return
            self._lost = [row.info for row in await find_lost(self._roster) if is_offered(row)]
            self._basis, self._is_open = basis, bool(self._lost) or launching
            self._announce()

    def _announce(self) -> None:
        agents = [] if self._restores or self._awaiting_resurrect else self._lost
        if agents != self.agents:
            self.agents = agents
            self.changed.announce()


def is_offered(row: StoredAgent) -> bool:
    """Without a conversation there is nothing to bring back."""
    return bool(row.info.conversation_id) and not row.origin.dismissed
