"""Which agents are at a usage limit, until when, and whose turn it is to start again."""

from __future__ import annotations

import time
from collections import defaultdict
from dataclasses import dataclass

from tmux_agents.core.message import Message, MessageStatus
from tmux_agents.core.states import USAGE_LIMIT, State
from tmux_agents.features.messages.gate import Hold
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.watcher.events import AgentChange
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


@dataclass(frozen=True)
class _Limit:
    met_at: float
    until: float
    # The model or the family, if it covers only that.
    model: str | None = None

    def covers(self, model: str | None) -> bool:
        """Either name can be a family's, such as `opus`. A model that is unknown may be any."""
        if self.model is None or model is None:
            return True
        ours, its = (name.partition("[")[0] for name in (self.model, model))
        return ours == its or ours in its.split("-") or its in ours.split("-")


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
        # These two are by account, and then by model. A limit outlasts the agent that met it.
        self._limits: defaultdict[int | None, dict[str | None, _Limit]] = defaultdict(dict)
        # When the last turn began that got a reply. After a limit, that shows it to be lifted.
        self._served_at: defaultdict[int | None, dict[str | None, float]] = defaultdict(dict)
        # These are by the agents' ids. A countdown that still shows has None for its end.
        self._countdowns: dict[str, float | None] = {}
        self._restarts: dict[str, _Restart] = {}
        watcher.events.agent_read.subscribe(self._read)
        watcher.events.agent_changed.subscribe(self._forget_exited)
        outbox.changed.subscribe(self._note_restart)

    def recover(self) -> None:
        """Take a limit from the message that it holds, since its agent may have gone since."""
        now = time.time()
        for agent in self._roster:
            held = (m for m in self._outbox.waiting(agent.id) if m.reason == USAGE_LIMIT)
            until = max((message.until or 0 for message in held), default=0)
            if until > now and agent.account is not None and not self.hold(agent, now):
                model = agent.noted.model
                self._limits[agent.account][model] = _Limit(now, until, model)

    def hold(self, agent: LiveAgent, now: float) -> Hold | None:
        """Return the hold on this agent's messages, while a limit or its own countdown lasts."""
        served = self._served_at[agent.account].items()
        shared = (
            limit
            for limit in self._limits_on(agent)
            if not any(at > limit.met_at and limit.covers(model) for model, at in served)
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

    def _limits_on(self, agent: LiveAgent) -> list[_Limit]:
        return [
            each for each in self._limits[agent.account].values() if each.covers(agent.noted.model)
        ]

    def _limit_before(self, agent: LiveAgent, message: Message) -> _Limit | None:
        """Return the limit that this message has waited for, if it is the agent's first since."""
        limit = max(self._limits_on(agent), key=lambda each: each.until, default=None)
        restart = self._restarts.get(agent.id)
        if limit is None or (restart and restart.limit == limit):
            return None
        return limit if message.created < limit.until and not message.now else None

    def _note_restart(self, message: Message) -> None:
        agent = self._roster.get(message.agent)
        is_pasted = message.status is MessageStatus.SENDING
        if agent and is_pasted and (limit := self._limit_before(agent, message)):
            self._restarts[agent.id] = _Restart(limit, time.time(), message.turn_before)

    def _forget_exited(self, change: AgentChange) -> None:
        if change.after.state is State.EXITED:
            self._countdowns.pop(change.after.id, None)
            self._restarts.pop(change.after.id, None)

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
        conversation, limits = agent.facts.conversation, self._limits[agent.account]
        if limit := _own_limit(agent):
            if is_news := limit.model not in limits or limits[limit.model].met_at < limit.met_at:
                limits[limit.model] = limit
            return is_news
        served_at, model = self._served_at[agent.account], conversation.noted.model
        began = (conversation.began or 0) if conversation.replied else 0
        if is_news := began > served_at.get(model, 0):
            served_at[model] = began
        return is_news and bool(limits)


def _own_limit(agent: LiveAgent) -> _Limit | None:
    limit, turn = agent.usage_limit, agent.facts.conversation.turn
    if limit is None or turn is None:
        return None
    is_overdue = limit.resets_at <= turn.at
    return _Limit(
        turn.at, turn.at + _OVERDUE if is_overdue else limit.resets_at + _MARGIN, limit.model
    )
