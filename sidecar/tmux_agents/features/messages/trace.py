"""One message's trace in an agent's record: its receipt, and the reply to it."""

from __future__ import annotations

from tmux_agents.core.conversation import Began, Ended, Entry, Prompt
from tmux_agents.core.message import Message, comparable
from tmux_agents.host.json_lines import JsonLines
from tmux_agents.watcher.live_agent import LiveAgent

# A record's times are rounded.
_CLOCK = 0.01


class MessageTrace:
    def __init__(self, agent: LiveAgent, message: Message, typed: str) -> None:
        self._agent, self._message, self._typed = agent, message, comparable(typed)
        self._lines: JsonLines | None = None
        # The record has the message, if only in the agent's queue; and the model has it.
        self.received = self.taken = False
        # How its turn ended. A subagent's result can reopen that turn, until another prompt comes.
        self.ended: Ended | None = None
        self.closed = False

    @property
    def is_traced(self) -> bool:
        return self._lines is not None

    @property
    def is_behind(self) -> bool:
        return self._lines is not None and self._lines.behind

    def read(self) -> None:
        """Take in what the record has gained, a slice at a time."""
        records, message = self._agent.records, self._message
        if records is None:
            self._lines = None
            return
        path = self._agent.facts.record
        adapter = self._agent.profile.adapter if self._agent.profile else None
        is_new = self._lines is None or self._lines.path != path
        if adapter and path and is_new and not self.received:
            self._lines = adapter.lines(path, message.offset if path == message.record else None)
        if self._lines and not self.closed:
            for record in self._lines.read():
                for entry in records.translate(record):
                    self._take(entry)

    def _take(self, entry: Entry) -> None:
        match entry:
            case _ if self.closed:
                pass
            case Prompt(text, at, waiting) if not self.taken:
                # What waited in the agent's queue may be handed over joined with others.
                theirs = comparable(text)
                same = self._typed in theirs if self.received else self._typed == theirs
                if same and at >= (self._message.pasted_at or 0) - _CLOCK:
                    self.received, self.taken = True, not waiting
            case Prompt(waiting=False):
                self.closed = self.ended is not None
            case Began() if self.ended and self.ended.reply is None:
                self.closed = True
            case Ended() if self.taken:
                self.ended = entry
