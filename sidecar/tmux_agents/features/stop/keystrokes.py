"""Pressing a key at the right moment, and waiting for its effect."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable

from tmux_agents.core.screens.screen import Screen
from tmux_agents.watcher.guarded_input import press, until
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# How long one key gets to end a turn, and the last key.
NEXT_KEY, LAST_KEY = 1.5, 5.0


async def press_when(
    watcher: Watcher,
    agent: LiveAgent,
    key: str,
    may: Callable[[], bool],
    needless: Callable[[], bool],
    send: Callable[[Watcher, LiveAgent, str, int], Awaitable[bool]] = press,
) -> bool:
    """Press a key once `may` allows it. Each try looks again, since the screen may be moving."""
    deadline = time.monotonic() + NEXT_KEY
    while time.monotonic() < deadline:
        await watcher.look(agent)
        if agent.gone or needless() or agent.capture.deaf:
            return False
        row = agent.reading.composer_row
        row = Screen(agent.capture.view.screen).text.count("\n") if row is None else row
        # Whoever asks for this has just pressed keys to do so.
        agent.excuse_keys_until(max(agent.excused_until, int(time.time())))
        if may() and await send(watcher, agent, key, row):
            return True
        await asyncio.sleep(0.03)
    return False


async def settings_applied(watcher: Watcher, agent: LiveAgent) -> None:
    """Wait until the agent has had time to follow a change to its key bindings."""
    await until(watcher, agent, lambda: not agent.live_controls.reloading, LAST_KEY)
