"""Typing into an agent while its pane is as it was at the last look, and awaiting the effect."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import TYPING, Client
from tmux_agents.host import keyboard
from tmux_agents.host.keyboard import Guard
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher


def clients_at(watcher: Watcher, agent: LiveAgent) -> list[Client]:
    """List the clients whose keys go to this agent's pane."""
    return [client for client in watcher.clients if client.types_into(agent.pane)]


def check_vouched_for(agent: LiveAgent) -> None:
    if agent.remote and not agent.takes_messages:
        hint = f"run `tmux-agents adopt {agent.pane.id} --kind {agent.kind}` first"
        raise Failure(
            "not_permitted", f"{agent.name} is behind {agent.remote}, and gets no key; {hint}"
        )


def guard_for(agent: LiveAgent, now: float, row: int | None = None) -> Guard:
    """Describe what must not have changed. By default that includes the composer's row."""
    row = agent.reading.composer_row if row is None else row
    assert row is not None
    return Guard(agent.pane, agent.capture, row, max(int(now) - TYPING, agent.excused_until))


async def has_keyboard(watcher: Watcher, agent: LiveAgent) -> bool:
    """Return whether keys in its pane go to it. Make the guard first: a look may come between."""
    await watcher.table.read_foregrounds([agent.pane.pid], afresh=True)
    return not agent.gone and agent.check_process() and agent.in_foreground


async def press(watcher: Watcher, agent: LiveAgent, key: str, row: int) -> bool:
    """Press a key straight after a look. Return False if the pane has changed since."""
    guard = guard_for(agent, time.time(), row)
    if not await has_keyboard(watcher, agent):
        return False
    return await asyncio.to_thread(keyboard.press, watcher.tmux, guard, key)


async def paste(watcher: Watcher, agent: LiveAgent, text: str, row: int) -> bool:
    """Paste a short text without submitting it, under the same guard as `press`."""
    return await _type(watcher, agent, text, "", row)


async def submit(watcher: Watcher, agent: LiveAgent, characters: str, row: int) -> bool:
    """Type the characters of a submit key, under the same guard as `press`."""
    return await _type(watcher, agent, "", characters, row)


async def _type(watcher: Watcher, agent: LiveAgent, text: str, key: str, row: int) -> bool:
    guard = guard_for(agent, time.time(), row)
    if not await has_keyboard(watcher, agent):
        return False
    return await asyncio.to_thread(keyboard.paste, watcher.tmux, guard, text, key, (), 0)


async def until(
    watcher: Watcher, agent: LiveAgent, holds: Callable[[], bool], seconds: float
) -> bool:
    """Wait until the condition holds or the agent has gone. Return False if time runs out."""
    deadline = time.monotonic() + seconds
    while not (agent.gone or holds()) and time.monotonic() < deadline:
        await agent.changed(0.1)
        await watcher.look(agent)
    return agent.gone or holds()
