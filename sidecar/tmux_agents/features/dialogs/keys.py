"""Sends a person's keys to an agent, while it shows what that person saw."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from dataclasses import dataclass

from tmux_agents.core.clock_changes import is_ahead
from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import TYPING
from tmux_agents.core.screens.screen import Screen
from tmux_agents.host import keyboard
from tmux_agents.host.keyboard import SCRIPT_KEYS, Guard
from tmux_agents.host.terminal import has_unread_input
from tmux_agents.watcher.guarded_input import check_vouched_for, clients_at, has_keyboard
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# How long a screen may take to stand still, on top of the time that a script's keys are given.
_PATIENCE = 1.5 + SCRIPT_KEYS + 1
_AGAIN = 0.03


@dataclass(frozen=True)
class Input:
    """One key by its tmux name, or text that is typed or pasted."""

    key: str = ""
    typed: str = ""
    pasted: str = ""


class PersonsKeys:
    """`client` is the tmux client whose popup the person uses. Its keys were not for the agent."""

    def __init__(self, watcher: Watcher, agent: LiveAgent, client: str | None) -> None:
        self._watcher, self._agent, self._client = watcher, agent, client

    async def send(self, what: Input, check: Callable[[], None]) -> None:
        """Send it once, or raise `Failure` having sent nothing.

        `check` runs after each look, and raises if the pane no longer shows the right thing.
        """
        agent, deadline = self._agent, time.monotonic() + _PATIENCE
        while time.monotonic() < deadline:
            # Asked first, so that the look sees the effect of any key that has been read.
            is_behind = has_unread_input(agent.pane)
            await self._watcher.look(agent)
            check()
            guard = self._guard()
            if not await has_keyboard(self._watcher, agent):
                raise Failure(
                    "blocked", f"{agent.name} does not have its pane's keyboard; use `fg`"
                )
            if is_behind:
                await asyncio.sleep(10 * _AGAIN)
            elif await asyncio.to_thread(self._send, guard, what):
                return
            await asyncio.sleep(_AGAIN)
        cause = "its pane keeps changing, or has other keys to work through"
        raise Failure("dialog_changed", f"no key was sent to {agent.name}: {cause}")

    def _send(self, guard: Guard, what: Input) -> bool:
        tmux = self._watcher.tmux
        if what.key:
            return keyboard.press(tmux, guard, what.key)
        return keyboard.paste(tmux, guard, what.pasted, what.typed, (), 0)

    def _guard(self) -> Guard:
        agent = self._agent
        if agent.profile is None:
            raise Failure("not_permitted", f"{agent.name} only reports a state; go to its pane")
        check_vouched_for(agent)
        if agent.capture.deaf:
            raise Failure("blocked", f"{agent.name}'s pane is in copy mode; leave that first")
        showing, row = agent.dialog_history.showing, agent.reading.composer_row
        rows = showing.sighting.reading.rows if showing else None
        row = Screen(agent.capture.view.screen).text.count("\n") if row is None else row
        return Guard(agent.pane, agent.capture, row, self._quiet_since(), rows)

    def _quiet_since(self) -> int:
        now = time.time()
        since = int(now) - TYPING
        clients = clients_at(self._watcher, self._agent)
        recent = [c for c in clients if c.activity > since and not is_ahead(c.activity, now)]
        if any(client.name != self._client for client in recent):
            cause = f"someone has just typed in {self._agent.name}'s pane"
            raise Failure("dialog_changed", f"{cause}, so no key was sent; try again")
        return max([since, *(client.activity for client in recent)])
