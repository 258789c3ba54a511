"""Sleeping until a time of day, also across a suspend or a jump of the clock."""

from __future__ import annotations

import time

from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher


class WallTimers:
    """asyncio's timers stand still in a suspend, so each look also checks the time of day.

    The sidecar looks every 20 s in any case, so this wakes no process.
    """

    def __init__(self, watcher: Watcher) -> None:
        self._sleepers: dict[LiveAgent, float] = {}
        watcher.events.looked.subscribe(self._wake_the_due)

    async def sleep(self, agent: LiveAgent, until: float) -> None:
        """Wait until the agent has changed, but no longer than until that time."""
        self._sleepers[agent] = until
        try:
            await agent.changed(max(0, until - time.time()))
        finally:
            del self._sleepers[agent]

    def _wake_the_due(self) -> None:
        for agent, until in self._sleepers.items():
            if until <= time.time():
                agent.wake_waiters()
