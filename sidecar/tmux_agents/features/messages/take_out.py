"""Emptying a composer that holds only our own text, which the agent has handed back."""

from __future__ import annotations

import time
from collections.abc import Callable

from tmux_agents.core.states import Composer
from tmux_agents.features.messages.composer_text import is_remnant_of
from tmux_agents.features.messages.gate import obstacle
from tmux_agents.features.messages.situation import last_key, situation_of
from tmux_agents.watcher.guarded_input import press, until
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# An agent draws the text that it hands back within this long.
_DRAWN = 0.7
# A key that has removed nothing after this long has done all that it can.
_NO_EFFECT = 1.0
_GUARD_TRIES = 5


async def await_draft(watcher: Watcher, agent: LiveAgent) -> bool:
    """Give the agent a moment to put text back in its composer, and return whether it has."""
    await until(watcher, agent, lambda: bool(agent.reading.draft), _DRAWN)
    return bool(agent.reading.draft) and not agent.gone


async def take_out(
    watcher: Watcher, agent: LiveAgent, text: str, is_ours: Callable[[], bool]
) -> bool:
    """Empty the composer if `is_ours` holds, and return whether it is now empty.

    A key is pressed again only after it has removed a part of `text`, and never if it could quit
    the agent at an empty composer. A key that a person presses meanwhile ends it all.
    """
    async with agent.acting:
        await watcher.look(agent)
        if not is_ours():
            return agent.reading.composer is Composer.EMPTY
        keys, typed_at, refused = list(agent.controls.clear), last_key(watcher, agent), 0
        while keys and refused < _GUARD_TRIES and agent.reading.composer is Composer.DRAFT:
            row, before = agent.reading.composer_row, agent.reading.draft
            in_the_way = obstacle(situation_of(watcher, agent), time.time())
            if row is None or in_the_way or agent.controls.problem:
                break
            if last_key(watcher, agent) != typed_at:
                break
            if not await press(watcher, agent, keys[0], row):
                refused += 1
                await watcher.look(agent)
                if agent.reading.draft != before:
                    break
            elif not await _changes_from(watcher, agent, before):
                del keys[0]
            elif keys[0] in agent.controls.stop.harsh:
                await until(watcher, agent, lambda: not agent.reading.draft, _NO_EFFECT)
                break
            elif not is_remnant_of(agent.reading.draft, before + text):
                break
        return agent.reading.composer is Composer.EMPTY


async def _changes_from(watcher: Watcher, agent: LiveAgent, before: str) -> bool:
    def has_changed() -> bool:
        # A frame that is half drawn can show no composer at all.
        return agent.reading.takes_keys and agent.reading.draft != before

    return await until(watcher, agent, has_changed, _NO_EFFECT) and not agent.gone
