"""One message's trace in an agent's record: its receipt or refusal, and the reply to it."""

from __future__ import annotations

from tmux_agents.core.action_rules import SendRules
from tmux_agents.core.conversation import Began, Ended, Entry, Prompt, Refused
from tmux_agents.core.message import Message
from tmux_agents.features.messages.composer_text import is_text_of, times_joined_in
from tmux_agents.host.json_lines import JsonLines
from tmux_agents.watcher.live_agent import LiveAgent

# A record's times are rounded.
_CLOCK = 0.01


class MessageTrace:
    def __init__(self, agent: LiveAgent, message: Message, typed: str) -> None:
        self._agent, self._message, self._typed = agent, message, typed
        self._rules = agent.profile.send if agent.profile else SendRules()
        self._lines: JsonLines | None = None
        # Entries before this time belong to earlier messages.
        self._since = (message.pasted_at or 0) - _CLOCK
        self._copies_ahead = message.copies_ahead
        # The record has the message, if only in the agent's queue; and the conversation has it.
        self.received = self.taken = False
        # The words with which the agent turned it down.
        self.refusal: str | None = None
        # A turn has ended with no prompt and no reply, which is how Codex records a refusal.
        self.saw_empty_turn = self._in_empty_turn = False
        # How its turn ended. A subagent's result can reopen that turn, until another prompt comes.
        self.ended: Ended | None = None
        self.closed = False
        # Another prompt has come after it.
        self.followed = False

    @property
    def is_traced(self) -> bool:
        return self._lines is not None

    @property
    def is_behind(self) -> bool:
        return self._lines is not None and self._lines.behind and not self.closed

    def read(self) -> None:
        """Take in what the record has gained, a slice at a time. Follow it if it moves."""
        agent, message = self._agent, self._message
        records, path = agent.records, agent.facts.record
        if records is None:
            self._lines = None
            return
        adapter = agent.profile.adapter if agent.profile else None
        if self._lines and not self.closed:
            self._read_more()
        if adapter and not self.ended and path != (self._lines.path if self._lines else None):
            offset = message.offset if path == message.record else None
            self._lines = adapter.lines(path, offset) if path else None
            self._read_more()

    def _read_more(self) -> None:
        records = self._agent.records
        for record in self._lines.read() if self._lines else ():
            for entry in records.translate(record) if records else ():
                self._take(entry)

    def _take(self, entry: Entry) -> None:
        match entry:
            case _ if self.closed:
                pass
            case Prompt(at=at) | Refused(at=at) | Ended(at=at) if at < self._since:
                pass
            case Prompt(text, at, waiting) if not self.taken:
                self._in_empty_turn = False
                self._take_prompt(text, at, waiting=waiting)
            case Prompt(at=at, waiting=False) if at > self._since:
                self.followed, self.closed = True, self.ended is not None
            case Refused(words, _, text) if not self.received:
                if text is None or is_text_of(self._rules, text, self._typed):
                    self.refusal = words
            case Began() if self.ended and self.ended.reply is None:
                self.closed = True
            case Began(at):
                self._in_empty_turn = at >= self._since
            case Ended() if self.taken:
                self.ended = entry
            case Ended(doubtful=True):
                self.saw_empty_turn |= self._in_empty_turn

    def _take_prompt(self, text: str, at: float, *, waiting: bool) -> None:
        copies = int(is_text_of(self._rules, text, self._typed))
        if self.received and not copies:
            # What waited in the agent's queue may be handed over joined with others.
            copies = times_joined_in(text, self._typed)
        if copies and waiting:
            self.received = True
        elif copies > self._copies_ahead:
            self.received, self.taken, self._since = True, True, at
        else:
            self._copies_ahead -= copies
