"""Showing the outbox as a count on each badge, and as a notice in the summary."""

from __future__ import annotations

import asyncio

from tmux_agents.core.message import Message
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.watcher.badges import Notice
from tmux_agents.watcher.watcher import Watcher


class OutboxStatus:
    def __init__(self, watcher: Watcher, outbox: Outbox) -> None:
        self._watcher, self._outbox = watcher, outbox
        self._is_due = False
        outbox.changed.subscribe(self._changed)
        outbox.told.subscribe(self.show)

    def _changed(self, message: Message) -> None:
        if agent := self._watcher.roster.get(message.agent):
            self._watcher.set_queued(agent, len(self._outbox.waiting(agent.id)))
        # A failed turn or a restart changes a thousand messages at once, and one count will do.
        if not self._is_due:
            self._is_due = True
            asyncio.get_running_loop().call_soon(self.show)

    def show(self) -> None:
        self._is_due = False
        troubled = [message for message in self._outbox.troubled.values() if not message.told]
        held = self._outbox.held()
        counts = {"held": len(held)}
        for message in troubled:
            counts[message.status] = counts.get(message.status, 0) + 1
        notice = None
        if first := next(iter(troubled + held), None):
            info = self._watcher.roster.infos.get(first.agent)
            place = f" {info.place}" if info else ""
            text = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
            notice = Notice(text, f"{first.to}{place}: {first.reason}", urgent=bool(troubled))
        self._watcher.publisher.show_notice("outbox", notice)
