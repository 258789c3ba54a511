"""Showing the outbox as a count on each badge, and as a notice in the summary."""

from __future__ import annotations

import asyncio
from collections import Counter

from tmux_agents.core.message import Message
from tmux_agents.features.messages.line import depends_on_pane
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.messages.retry_rules import GAVE_UP
from tmux_agents.watcher.badges import Notice
from tmux_agents.watcher.watcher import Watcher


class OutboxStatus:
    def __init__(self, watcher: Watcher, outbox: Outbox) -> None:
        self._watcher, self._outbox = watcher, outbox
        # The agents whose messages have changed since `show` last ran.
        self._due: set[str] = set()
        outbox.changed.subscribe(self._changed)
        outbox.told.subscribe(self.show)

    def _changed(self, message: Message) -> None:
        if agent := self._watcher.roster.get(message.agent):
            count = len(self._outbox.waiting(agent.id))
            self._watcher.set_queued(agent, count, has_retry=self._outbox.is_retrying(agent.id))
        # A failed turn or a restart changes a thousand messages at once, and one count will do.
        if not self._due:
            asyncio.get_running_loop().call_soon(self.show)
        self._due.add(message.agent)

    def show(self) -> None:
        for agent in filter(None, map(self._watcher.roster.get, self._due)):
            is_awaited = depends_on_pane(self._outbox.waiting(agent.id))
            self._watcher.set_awaited(agent, is_awaited=is_awaited)
        self._due.clear()
        troubled = [message for message in self._outbox.troubled.values() if not message.told]
        held_up = self._outbox.held()
        stalled = [message for message in held_up if message.is_stalled]
        held = [message for message in held_up if not message.is_stalled]
        counts = Counter(held=len(held), stalled=len(stalled))
        counts.update("gave up" if m.reason == GAVE_UP else str(m.status) for m in troubled)
        notice = None
        if first := next(iter(troubled + stalled + held), None):
            info = self._watcher.roster.infos.get(first.agent)
            place = f" {info.place}" if info else ""
            text = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
            why = f"{first.to}: {first.detail}" if first.is_stalled else None
            detail = why or f"{first.to}{place}: {first.reason}"
            notice = Notice(text, detail, urgent=bool(troubled or stalled))
        self._watcher.publisher.show_notice("outbox", notice)
