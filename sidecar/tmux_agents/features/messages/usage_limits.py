"""Which agents are at a usage limit, until when, and whose turn it is to start again."""

from __future__ import annotations

import time
from dataclasses import dataclass

from tmux_agents.core.message import Message, MessageStatus
from tmux_agents.core.states import USAGE_LIMIT, State
from tmux_agents.features.messages.gate import Hold
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# A reset time is in whole seconds, and by the vendor's clock.
_MARGIN = 2.0
# A refusal can name a time that has passed, if our clock is fast. It then holds for this long.
_OVERDUE = 30.0
# An agent's countdown goes a moment before its own prompt, or its note of a cancel, is recorded.
_AFTER_COUNTDOWN = 3.0
# A small pane hides that countdown. Claude Code continues up to two minutes after the reset.
_OWN_WAIT = 180.0
# An agent that has started again, and was not refused within this time, lets the next one start.
_TRIAL = 10.0

# An account, and the model if a limit covers only that.
_Scope = tuple[int | None, str | None]


@dataclass(frozen=True)
class _Limit:
    met_at: float
    until: float


@dataclass(frozen=True)
class _Restart:
    """An agent's first message after a limit."""

    limit: _Limit
    at: float
    turn_before: str

    def is_on_trial(self, agent: LiveAgent, now: float) -> bool:
        return 0 <= now - self.at < _TRIAL and agent.verdict.turn == self.turn_before


class UsageLimits:
    """It knows only what the agents have recorded. Nothing is guessed, and no vendor is asked."""

    def __init__(self, watcher: Watcher, outbox: Outbox) -> None:
        self._roster, self._outbox = watcher.roster, outbox
        # A limit outlasts the agent that met it.
        self._limits: dict[_Scope, _Limit] = {}
        # When the last turn began that got a reply. After a limit, that shows it to be lifted.
        self._served_at: dict[_Scope, float] = {}
        # These are by the agents' ids. A countdown that still shows has None for its end.
        self._countdowns: dict[str, float | None] = {}
        self._restarts: dict[str, _Restart] = {}
        watcher.events.agent_read.subscribe(self._read)
        outbox.changed.subscribe(self._note_restart)

    def recover(self) -> None:
        """Take a limit from the message that it holds, since its agent may have gone since."""
        for agent in self._roster:
            for message in self._outbox.waiting(agent.id):
                if message.reason == USAGE_LIMIT and message.until and agent.account is not None:
                    limit = _Limit(message.created, message.until)
                    self._limits.setdefault(_scopes(agent)[1], limit)

    def hold(self, agent: LiveAgent, now: float) -> Hold | None:
        """Return the hold on this agent's messages, while a limit or its own countdown lasts."""
        shared = (
            limit
            for scope in _scopes(agent)
            if (limit := self._limits.get(scope)) and limit.met_at > self._served_at.get(scope, 0)
        )
        own = _own_limit(agent)
        ends = [limit.until for limit in (*shared, own) if limit]
        if (counted_until := self._countdowns.get(agent.id)) and agent.verdict.state is State.ERROR:
            ends.append(counted_until + _AFTER_COUNTDOWN)
        if (until := max(ends, default=0)) > now:
            return Hold(USAGE_LIMIT, until=until)
        if agent.reading.counts_down:
            return Hold(USAGE_LIMIT)
        if own and agent.facts.conversation.has_own_wait and now < own.until + _OWN_WAIT:
            return Hold(USAGE_LIMIT, until=own.until + _OWN_WAIT)
        return None

    def hold_for_restart(self, agent: LiveAgent, message: Message, now: float) -> Hold | None:
        """Let one agent at a time try, so that a limit which still stands meets only that one."""
        if self._limit_before(agent, message) is None:
            return None
        ends = [
            restart.at + _TRIAL
            for other in self._roster
            if other.account == agent.account
            and (restart := self._restarts.get(other.id))
            and restart.is_on_trial(other, now)
        ]
        return Hold(USAGE_LIMIT, until=max(ends)) if ends else None

    def _limit_before(self, agent: LiveAgent, message: Message) -> _Limit | None:
        """Return the limit that this message has waited for, if it is the agent's first since."""
        limits = filter(None, map(self._limits.get, _scopes(agent)))
        limit = max(limits, key=lambda each: each.until, default=None)
        restart = self._restarts.get(agent.id)
        if limit is None or (restart and restart.limit == limit):
            return None
        return limit if message.created < limit.until and not message.now else None

    def _note_restart(self, message: Message) -> None:
        agent = self._roster.get(message.agent)
        is_pasted = message.status is MessageStatus.SENDING
        if agent and is_pasted and (limit := self._limit_before(agent, message)):
            self._restarts[agent.id] = _Restart(limit, time.time(), message.turn_before)

    def _read(self, agent: LiveAgent) -> None:
        if agent.reading.counts_down:
            self._countdowns[agent.id] = None
        elif self._countdowns.get(agent.id, 0) is None:
            self._countdowns[agent.id] = time.time()
        if agent.account is not None and self._learn_from(agent):
            for other in self._roster:
                if other.account == agent.account:
                    other.wake_waiters()

    def _learn_from(self, agent: LiveAgent) -> bool:
        """Note how its last turn ended, and return whether that is news to the other agents."""
        conversation = agent.facts.conversation
        if agent.usage_limit and (limit := _own_limit(agent)):
            scope = _scopes(agent)[agent.usage_limit.of_model]
            if is_news := scope not in self._limits or self._limits[scope].met_at < limit.met_at:
                self._limits[scope] = limit
            return is_news
        if not (conversation.replied and (began := conversation.began)):
            return False
        served = {each: began for each in _scopes(agent) if began > self._served_at.get(each, 0)}
        self._served_at |= served
        return bool(served and self._limits)


def _scopes(agent: LiveAgent) -> tuple[_Scope, _Scope]:
    """Return the scope of the whole account, and that of the agent's model."""
    return (agent.account, None), (agent.account, agent.noted.model or "")


def _own_limit(agent: LiveAgent) -> _Limit | None:
    limit, turn = agent.usage_limit, agent.facts.conversation.turn
    if limit is None or turn is None:
        return None
    is_overdue = limit.resets_at <= turn.at
    return _Limit(turn.at, turn.at + _OVERDUE if is_overdue else limit.resets_at + _MARGIN)
