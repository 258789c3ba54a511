"""Showing the outbox as a count on each badge, and as a notice in the summary."""

from __future__ import annotations

from tmux_agents.core.message import Message
from tmux_agents.core.text import place_of
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.watcher.badges import Notice
from tmux_agents.watcher.watcher import Watcher


class OutboxStatus:
    def __init__(self, watcher: Watcher, outbox: Outbox) -> None:
        self._watcher, self._outbox = watcher, outbox
        outbox.changed.subscribe(self._changed)
        outbox.told.subscribe(self.show)

    def _changed(self, message: Message) -> None:
        if agent := self._watcher.roster.get(message.agent):
            self._watcher.set_queued(agent, len(self._outbox.waiting(agent.id)))
        self.show()

    def show(self) -> None:
        troubled = [message for message in self._outbox.troubled.values() if not message.told]
        held = self._outbox.held()
        counts = {"held": len(held)}
        for message in troubled:
            counts[message.status] = counts.get(message.status, 0) + 1
        notice = None
        if first := next(iter(troubled + held), None):
            info = self._watcher.roster.infos.get(first.agent)
            place = f" {place_of(info.cwd, info.branch)}" if info else ""
            text = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
            notice = Notice(text, f"{first.to}{place}: {first.reason}", urgent=bool(troubled))
        self._watcher.publisher.show_notice("outbox", notice)
