"""What an agent's record and screen say has become of a message that was pasted."""

from __future__ import annotations

import re
import time
import zlib

from tmux_agents.core.message import Message, comparable
from tmux_agents.core.screens.excerpt import Excerpt
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.states import State
from tmux_agents.core.text import as_drawn
from tmux_agents.features.messages.trace import MessageTrace
from tmux_agents.watcher.live_agent import LiveAgent

# A record gets this long to show a prompt before the screen is believed instead.
_RECORD_FIRST = 1.0
# On a busy machine, a hook that may yet refuse the prompt can take this long to show.
_HOOK_SHOWS = 4.0
# An agent that can refuse what it is given has this long to say so.
_REFUSAL = 0.4
_START = 24
# This many characters above the composer are compared, to see whether the agent has reacted.
_COMPARED = 200
# Hints at the right edge come and go with a draft.
_HINT = re.compile(r"^ {20,}.*", re.MULTILINE)


def fingerprint(agent: LiveAgent) -> str:
    """Sum up all that an agent changes when it takes a submit key, apart from its composer."""
    rows = Screen(agent.capture.view.screen).text.split("\n")[: agent.reading.composer_row]
    above = comparable(_HINT.sub("", "\n".join(rows)))[-_COMPARED:]
    summary = repr((above, agent.facts.status, agent.verdict.turn))
    return f"{zlib.crc32(summary.encode(errors='replace')):08x}"


class Receipt:
    def __init__(self, agent: LiveAgent, message: Message, typed: str) -> None:
        assert agent.profile is not None
        self._agent, self._profile = agent, agent.profile
        self._message, self._typed = message, typed
        self.trace = MessageTrace(agent, message, typed)
        # What the screen showed before the text went in; unknown after a crash.
        self._before: str | None = None
        self._turn_before = ""
        self._in_a_turn = False
        # Since the last submit key, the agent has been seen to run.
        self._ran = False
        self._submitted_at: float | None = None

    def note_screen(self) -> None:
        """Call this just before typing. Only the first call counts."""
        if self._before is None:
            self._before, self._turn_before = self._screen(), self._agent.reading.last_turn
            self._in_a_turn = self._agent.verdict.state is State.RUNNING

    def note_submit_key(self) -> None:
        self._submitted_at, self._ran = time.monotonic(), False

    def read(self) -> None:
        self.trace.read()
        self._ran |= self._agent.verdict.state is State.RUNNING

    def proves_key_lost(self, before_key: str) -> bool:
        """Whether the agent has not reacted at all. Text that it refused comes back, too."""
        agent, profile = self._agent, self._profile
        has_witness = agent.facts.status is not None or self.trace.is_traced
        if profile.screen.turn.refused and profile.send.clear and not has_witness:
            # It hands text back, and the same refusal a second time can leave the same screen.
            return False
        is_running = agent.verdict.state is State.RUNNING
        is_unmoved = not profile.send.hands_back or fingerprint(agent) == before_key
        return is_unmoved and not (self._ran or is_running)

    def refusal(self) -> str | None:
        """Return the agent's words, if it has turned this message down."""
        agent, reading = self._agent, self._agent.reading
        if self.trace.refusal or self.trace.received or self._before is None:
            return self.trace.refusal
        if reading.refusal is None or not self._has_waited(0):
            return None
        # The same words may still show from the message before.
        is_new = reading.last_turn != self._turn_before or self._shows_more_of(reading.refusal)
        if self._in_a_turn or agent.verdict.state is State.RUNNING:
            return reading.refusal if is_new and self._message.command else None
        return reading.refusal if is_new or self._ran or self.trace.saw_empty_turn else None

    def is_in_agent_queue(self) -> bool:
        if self.trace.received:
            return not self.trace.taken
        queues_on_screen = self._profile.send.queue == "screen" or not self.trace.is_traced
        return self._in_a_turn and queues_on_screen and self._is_drawn() and not self.is_checking()

    def screen_confirms(self) -> bool:
        """Whether the screen shows that it was taken, where no record can. Its text has gone."""
        agent, reading, message = self._agent, self._agent.reading, self._message
        # A command that has opened a dialog or another view was not refused.
        is_covered = message.command and not reading.takes_keys
        patience = _REFUSAL if self._profile.screen.turn.refused and not is_covered else 0
        if self._before is None or not self._has_waited(patience) or self.is_checking():
            return False
        if message.command:
            return True
        awaits_record = self.trace.is_traced and not agent.facts.prompts_late
        if awaits_record or self._in_a_turn or reading.refusal:
            return False
        may_check = self._profile.send.checking and agent.verdict.state is State.RUNNING
        record_first = _HOOK_SHOWS if may_check else _RECORD_FIRST
        if agent.records and not agent.facts.untied and not self._has_waited(record_first):
            return False
        new_turn = reading.last_turn not in ("", self._turn_before)
        ran = agent.verdict.state is State.RUNNING or agent.verdict.turn != message.turn_before
        return self._is_drawn() or new_turn or ran

    def _has_waited(self, seconds: float) -> bool:
        return self._submitted_at is not None and time.monotonic() - self._submitted_at >= seconds

    def _is_drawn(self) -> bool:
        # A queue shows only the first few lines of a message.
        start = "\n".join(self._typed.strip().split("\n", 2)[:2])[: 4 * _START]
        is_new = self._shows_more_of(as_drawn(comparable(start))[:_START])
        return is_new and self._has_waited(0) and not comparable(self._agent.reading.draft)

    def is_checking(self) -> bool:
        agent, checking = self._agent, self._profile.send.checking
        if checking is None or agent.verdict.state is not State.RUNNING:
            return False
        return Excerpt.whole(Screen(agent.capture.view.screen)).first_of((checking,)) is not None

    def _shows_more_of(self, text: str) -> bool:
        text = as_drawn(comparable(text)) or "\0"
        return self._before is not None and self._screen().count(text) > self._before.count(text)

    def _screen(self) -> str:
        return as_drawn(comparable(Screen(self._agent.capture.view.screen).text))
