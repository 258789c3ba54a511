"""How the outbox shows: in `watch`, as a count on each badge, and in the summary."""

from __future__ import annotations

from collections.abc import Iterable

from tmux_agents.core.message import Message
from tmux_agents.core.text import place_of
from tmux_agents.features.messages.message_files import MessageFiles
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.watcher.badges import Notice
from tmux_agents.watcher.watcher import Watcher


class OutboxStatus:
    def __init__(self, watcher: Watcher, rows: MessageRows, state_folder: str) -> None:
        self._watcher, self._files = watcher, MessageFiles(state_folder)
        self.outbox = Outbox(watcher, rows, self._files, self._changed)

    def open(self) -> None:
        self.outbox.recover(self._watcher.roster)
        self._show()

    def forget(self, pruned: Iterable[str]) -> None:
        for message_id in pruned:
            self.outbox.troubled.pop(message_id, None)
            self._files.remove(message_id)
        self._show()

    def _changed(self, message: Message) -> None:
        self._watcher.events.emit("message", message=message.as_json())
        if agent := self._watcher.roster.get(message.agent):
            agent.queued = len(self.outbox.waiting(agent.id))
            self._watcher.roster.update(agent)
            self._watcher.schedule.be_patient(agent.pane.id, 0)
        self._show()

    def _show(self) -> None:
        troubled = list(self.outbox.troubled.values())
        held = [(head, count) for head, count in self.outbox.heads() if head.reason]
        counts = {"held": sum(count for _, count in held)}
        for message in troubled:
            counts[message.status] = counts.get(message.status, 0) + 1
        notice = None
        if first := next(iter(troubled + [head for head, _ in held]), None):
            info = self._watcher.roster.infos.get(first.agent)
            place = f" {place_of(info.cwd, info.branch)}" if info else ""
            text = ", ".join(f"{count} {status}" for status, count in counts.items() if count)
            notice = Notice(text, f"{first.to}{place}: {first.reason}", urgent=bool(troubled))
        self._watcher.show_notice("outbox", notice)
