"""Pressing a key at the right moment, and waiting for its effect."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Awaitable, Callable

from tmux_agents.core.screens.screen import Screen
from tmux_agents.watcher.guarded_input import Fleet, press
from tmux_agents.watcher.live_agent import LiveAgent

# How long one key gets to end a turn, and the last key.
NEXT_KEY, LAST_KEY = 1.5, 5.0


async def press_when(
    fleet: Fleet,
    agent: LiveAgent,
    key: str,
    may: Callable[[], bool],
    needless: Callable[[], bool],
    send: Callable[[Fleet, LiveAgent, str, int], Awaitable[bool]] = press,
) -> bool:
    """Each try has its own look, since a screen that moves keeps failing the guard."""
    deadline = time.monotonic() + NEXT_KEY
    while time.monotonic() < deadline:
        await fleet.look(agent)
        if agent.gone or needless() or agent.capture.deaf:
            return False
        row = agent.reading.composer_row
        row = Screen(agent.capture.view.screen).text.count("\n") if row is None else row
        # Whoever asks for this has just pressed keys to do so.
        agent.excused_until = max(agent.excused_until, int(time.time()))
        if may() and await send(fleet, agent, key, row):
            return True
        await asyncio.sleep(0.03)
    return False


async def until(fleet: Fleet, agent: LiveAgent, holds: Callable[[], bool], seconds: float) -> bool:
    """Whether it came to hold, or the agent went."""
    deadline = time.monotonic() + seconds
    while not (agent.gone or holds()) and time.monotonic() < deadline:
        await agent.changed(0.1)
        await fleet.look(agent)
    return agent.gone or holds()
