"""What an action needs of the sidecar that runs it."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Coroutine
from typing import Any, Protocol

from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import TYPING, Client
from tmux_agents.features.messages.gate import Situation
from tmux_agents.host import keyboard
from tmux_agents.host.keyboard import Guard
from tmux_agents.host.processes import ProcessTable
from tmux_agents.host.tmux import Tmux
from tmux_agents.watcher.live_agent import LiveAgent


class Fleet(Protocol):
    tmux: Tmux
    table: ProcessTable
    clients: list[Client]

    async def look(self, agent: LiveAgent) -> None:
        """Read its process, screen and records afresh."""

    def in_background(self, job: Coroutine[Any, Any, None]) -> object:
        """Run it to its end, and log its failure."""


def clients_at(fleet: Fleet, agent: LiveAgent) -> list[Client]:
    """Those whose keys go to its pane."""
    return [client for client in fleet.clients if client.pane == agent.pane.id]


def situation_of(fleet: Fleet, agent: LiveAgent) -> Situation:
    keys = [client.activity for client in clients_at(fleet, agent)]
    return Situation(
        verdict=agent.verdict,
        reading=agent.reading,
        reading_since=agent.evidence.reading_since,
        in_foreground=agent.in_foreground,
        deaf=agent.capture.deaf,
        typed_at=max((at for at in keys if at > agent.excused_until), default=None),
        queues=bool(agent.profile and agent.profile.send.queue),
    )


def check_vouched_for(agent: LiveAgent) -> None:
    if agent.remote and not agent.takes_messages:
        hint = f"run `tmux-agents adopt {agent.pane.id} --kind {agent.kind}` first"
        raise Failure(
            "not_permitted", f"{agent.name} is behind {agent.remote}, and gets no key; {hint}"
        )


def guard_for(agent: LiveAgent, now: float, row: int | None = None) -> Guard:
    """Unless told otherwise, it is the composer's row that must stay as it is."""
    row = agent.reading.composer_row if row is None else row
    assert row is not None
    return Guard(agent.pane, agent.capture, row, max(int(now) - TYPING, agent.excused_until))


async def press(fleet: Fleet, agent: LiveAgent, key: str, row: int) -> bool:
    """Call straight after a look. False if the pane is no longer as it was seen."""
    if agent.gone or not (agent.check_process() and agent.in_foreground):
        return False
    guard = guard_for(agent, time.time(), row)
    return await asyncio.to_thread(keyboard.press, fleet.tmux, guard, key)


async def paste(fleet: Fleet, agent: LiveAgent, text: str, row: int) -> bool:
    """As `press`, for a short text that is not submitted."""
    if agent.gone or not (agent.check_process() and agent.in_foreground):
        return False
    guard = guard_for(agent, time.time(), row)
    return await asyncio.to_thread(keyboard.paste, fleet.tmux, guard, text, "", (), 0)
