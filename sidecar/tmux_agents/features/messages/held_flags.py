"""Flagging an agent whose messages wait for something that only a person can do."""

from __future__ import annotations

import asyncio
import time

from tmux_agents.core.message import AFTER, AGENT_QUEUE, TIMED, Message
from tmux_agents.features.messages.dispatcher import Dispatcher
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.reports.attention import lower_flag, raise_flag
from tmux_agents.watcher.events import AttentionChange
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# A message has waited this long before its agent is flagged. A flag that the user has lowered,
# by going there, comes back after as long.
PATIENCE = 60.0
# These end by themselves, or already make the agent one that needs the user.
_PASSING = (None, "busy", "typing", "interrupted", "blocked", AGENT_QUEUE, AFTER, *TIMED)


class HeldFlags:
    def __init__(self, watcher: Watcher, outbox: Outbox, dispatcher: Dispatcher) -> None:
        self._watcher, self._outbox = watcher, outbox
        # For each agent whose messages need a person: when to flag it, by the monotonic clock.
        self._due: dict[str, float] = {}
        # The agents that we have flagged.
        self._flagged: set[str] = set()
        self._timer: asyncio.TimerHandle | None = None
        outbox.changed.subscribe(self._changed)
        dispatcher.stranded.subscribe(self._raise)
        watcher.events.looked.subscribe(self._review)
        watcher.events.attention_changed.subscribe(self._flag_changed)

    def _changed(self, message: Message) -> None:
        if message.needs_release:
            self._due[message.agent] = time.monotonic()
        elif _needs_person(message):
            self._due.setdefault(message.agent, time.monotonic() + PATIENCE)
        self._review()

    def _flag_changed(self, change: AttentionChange) -> None:
        """Once our flag is down, the next one on that pane may be another tool's."""
        if not change.raised:
            self._flagged -= {agent.id for agent in self._watcher.roster.in_pane(change.holder)}

    def _review(self) -> None:
        watcher, now = self._watcher, time.monotonic()
        for agent_id in list(self._due):
            agent = watcher.roster.get(agent_id)
            if agent is None or not any(map(_needs_person, self._outbox.waiting(agent_id))):
                self._end(agent_id, agent)
            elif agent.pane.id in watcher.reports.flagged:
                self._due[agent_id] = now + PATIENCE
            elif self._due[agent_id] <= now and not self._is_attended(agent):
                self._due[agent_id] = now + PATIENCE
                self._flagged.add(agent_id)
                self._raise(agent)
        if self._timer:
            self._timer.cancel()
        # One that is overdue has a person at it, and their leaving brings a look.
        first = min((due for due in self._due.values() if due > now), default=None)
        loop = asyncio.get_running_loop()
        self._timer = None if first is None else loop.call_later(first - now + 0.01, self._review)

    def _is_attended(self, agent: LiveAgent) -> bool:
        clients, now = self._watcher.clients, time.time()
        return any(client.pane == agent.pane.id and client.is_present(now) for client in clients)

    def _raise(self, agent: LiveAgent) -> None:
        self._watcher.in_background(raise_flag(self._watcher, agent.pane.id))

    def _end(self, agent_id: str, agent: LiveAgent | None) -> None:
        del self._due[agent_id]
        if agent and agent_id in self._flagged and agent.pane.id in self._watcher.reports.flagged:
            self._watcher.in_background(lower_flag(self._watcher, agent.pane.id))
        self._flagged.discard(agent_id)


def _needs_person(message: Message) -> bool:
    return message.needs_release if message.is_behind_failure else message.reason not in _PASSING
