"""The one dialog that we answer: the update menu of an agent that we launched."""

from __future__ import annotations

import asyncio
import time

from tmux_agents.core.screens.excerpt import TIMEOUT_SECONDS
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.states import State
from tmux_agents.watcher.guarded_input import press
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

_MOST_MOVES = 6
# A key that has shown no effect for this long was dropped, as it is while the menu opens.
_DROPPED = 1.5
# The highlight must rest this long before Enter, so that no earlier key can still move it.
_RESTED = 0.25
_PATIENCE = 10.0


def highlighted(agent: LiveAgent) -> tuple[int, str] | None:
    """The row and its text, if the screen is exactly the menu that the profile knows."""
    pattern = agent.profile.launch.update_menu if agent.profile else None
    if not (pattern and agent.origin.launched and agent.verdict.reason == "update_menu"):
        return None
    text = Screen(agent.capture.view.screen).text
    try:
        found = pattern.expression.search(text, timeout=TIMEOUT_SECONDS)
    except TimeoutError:
        return None
    if found is None or len(found.captures("selected")) != 1:
        return None
    return text.count("\n", 0, found.start("selected")), found["selected"]


async def skip_update(watcher: Watcher, agent: LiveAgent) -> None:
    """Move, read again, and press Enter only on the wanted row. In any doubt it stays blocked."""
    assert agent.profile is not None
    moves, moved_from, moved_at = 0, None, 0.0
    seen, seen_at = None, 0.0
    deadline = time.monotonic() + _PATIENCE
    async with agent.acting:
        while not (agent.gone or agent.stopping) and time.monotonic() < deadline:
            await watcher.look(agent)
            now, row = time.monotonic(), highlighted(agent)
            if row != seen:
                seen, seen_at = row, now
            if agent.verdict.state is not State.BLOCKED or (row is None and now - seen_at > 1):
                return
            if row and row[1] == agent.profile.launch.update_choice:
                if now - seen_at >= _RESTED and await press(watcher, agent, "Enter", row[0]):
                    await _gone_from_screen(watcher, agent)
                    return
            elif row and (row != moved_from or now - moved_at > _DROPPED):
                if moves == _MOST_MOVES:
                    return
                if await press(watcher, agent, "Down", row[0]):
                    moves, moved_from, moved_at = moves + 1, row, now
            await asyncio.sleep(0.04)


async def _gone_from_screen(watcher: Watcher, agent: LiveAgent) -> None:
    deadline = time.monotonic() + _PATIENCE
    while agent.verdict.reason == "update_menu" and not agent.gone and time.monotonic() < deadline:
        await asyncio.sleep(0.05)
        await watcher.look(agent)
