"""Continuing a failed turn. A retry is a message in the outbox, which goes ahead of the others."""

from __future__ import annotations

import contextlib
import logging
import time
import uuid
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.message import USER, Message, MessageStatus, Retry
from tmux_agents.core.rest import is_at_rest
from tmux_agents.core.states import Ending, State
from tmux_agents.features.messages import retry_rules
from tmux_agents.features.messages.messenger import message_ids
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.messages.retry_rules import GAVE_UP, MOST_TRIES, OPTION, Standing
from tmux_agents.features.teamwork.agent_policy import Caller
from tmux_agents.features.teamwork.policy_checks import PolicyChecks
from tmux_agents.host.tmux import show
from tmux_agents.watcher.badges import Notice
from tmux_agents.watcher.events import AgentChange
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

log = logging.getLogger(__name__)

PROMPT = "Continue where you left off. Do not repeat work that is done."
_UNTYPED = (MessageStatus.QUEUED, MessageStatus.HELD)


class Retries:
    def __init__(self, watcher: Watcher, outbox: Outbox, policy: PolicyChecks) -> None:
        self._watcher, self._outbox, self._policy = watcher, outbox, policy
        self._option = ""
        self._reasons: frozenset[str] = frozenset()
        # Until the outbox has its lines back, nothing may join them.
        self._has_recovered = False
        # The ids of the agents whose retries could not be stored. Each look tries again.
        self._unstored: set[str] = set()
        watcher.events.looked.subscribe(self._review_unstored)
        asked = watcher.ask_with_each_listing([show(f"#{{{OPTION}}}")])
        asked.subscribe(self._follow_option)
        watcher.events.agent_read.subscribe(self._review)
        watcher.events.agent_changed.subscribe(self._agent_changed)
        outbox.changed.subscribe(self._changed)

    def recover(self) -> None:
        self._has_recovered = True
        for agent_id in list(self._outbox.last_retries):
            if self._watcher.roster.get(agent_id) is None:
                self._dismiss_giving_up(agent_id, "agent_exited")
        self._review_all()

    def retry(
        self, caller: Caller | None, agent: LiveAgent, message_id: str, *, now: bool = False
    ) -> Message:
        """Ask a failed agent to continue. Only a person can hurry a retry that is planned."""
        standing, verdict = self._standing(agent), agent.verdict
        last = standing.last
        if last and last.is_open_retry and (caller or last.status not in _UNTYPED):
            return last
        if verdict.state is not State.ERROR:
            advice = "answer it first" if verdict.state is State.BLOCKED else "use `send`"
            cause = f"{agent.name} is {verdict.state}, and only a failed turn can be retried"
            raise Failure("not_permitted", f"{cause}; {advice}")
        if caller and retry_rules.is_declined(standing):
            raise Failure("not_permitted", f"the user has called off {agent.name}'s retry")
        self._policy.check_message(caller, agent, command=False)
        retry = retry_rules.on_request(standing)
        if last and last.status in _UNTYPED:
            due = replace(last, status=MessageStatus.QUEUED, reason=None)
            self._outbox.save(replace(due, retry=retry, now=now or last.now))
            return self._outbox.last_retries[agent.id]
        message = _message(agent, message_id, retry, caller)
        self._dismiss_giving_up(agent.id, retry_rules.WENT_ON)
        return self._outbox.post(agent, replace(message, now=now), PROMPT)

    def _agent_changed(self, change: AgentChange) -> None:
        if change.after.state is State.EXITED:
            self._dismiss_giving_up(change.after.id, "agent_exited")

    def _dismiss_giving_up(self, agent_id: str, reason: str) -> None:
        last = self._outbox.last_retries.get(agent_id)
        if last and last.reason == GAVE_UP:
            with contextlib.suppress(Failure):
                self._outbox.cancel(last, reason)

    def _follow_option(self, answers: list[str]) -> None:
        [option] = answers
        if option == self._option:
            return
        self._option, (self._reasons, problem) = option, retry_rules.parse_option(option)
        if problem:
            log.warning("%s", problem)
        notice = Notice("bad option", problem, urgent=True) if problem else None
        self._watcher.publisher.show_notice(OPTION, notice)
        self._review_all()

    def _changed(self, message: Message) -> None:
        """A short turn can be over before its prompt is known to have arrived."""
        agent = self._watcher.roster.get(message.agent)
        if agent and message.retry and message.status is MessageStatus.DELIVERED:
            self._review(agent)

    def _review_all(self) -> None:
        for agent in self._watcher.roster:
            self._review(agent)

    def _review_unstored(self) -> None:
        for agent in filter(None, map(self._watcher.roster.get, list(self._unstored))):
            self._review(agent)

    def _review(self, agent: LiveAgent) -> None:
        if not (self._has_recovered and (self._reasons or agent.id in self._outbox.last_retries)):
            return
        try:
            self._update(agent)
        except Failure as failure:
            if agent.id not in self._unstored:
                log.warning("the retry of %s waits: %s", agent.name, failure)
            self._unstored.add(agent.id)
        else:
            self._unstored.discard(agent.id)

    def _update(self, agent: LiveAgent) -> None:
        last = self._outbox.last_retries.get(agent.id)
        if last and (last.status in _UNTYPED or last.reason == GAVE_UP):
            if why := retry_rules.why_called_off(last, self._standing(agent), self._reasons):
                self._outbox.cancel(last, why)
        elif last and last.is_open_retry and last.status is MessageStatus.DELIVERED:
            self._conclude(agent, last)
        if retry := retry_rules.by_option(self._standing(agent), self._reasons, time.time()):
            self._plan(agent, retry)

    def _conclude(self, agent: LiveAgent, message: Message) -> None:
        """Once the turn that a retry began has ended, it counts as the one that had failed."""
        assert message.retry is not None
        verdict, recent = agent.verdict, agent.facts.conversation.recent
        pasted_at = message.pasted_at or 0
        has_ended = verdict.turn != message.turn_before or verdict.cleared_at > pasted_at
        if not (has_ended and is_at_rest(verdict)):
            return
        # More turns can have ended: from the agent's own queue, or while no sidecar ran.
        endings = [turn.ending for turn in recent if turn.at >= pasted_at]
        is_own = len(endings) <= 1
        for other in self._outbox.waiting(agent.id):
            if other.failed_at is not None and other.failed_at < message.retry.releases_from:
                continue
            if verdict.state is State.COMPLETE and set(endings) <= {Ending.FINISHED}:
                self._outbox.release(other)
            elif verdict.state is State.ERROR and is_own and other.is_behind_failure:
                self._outbox.save(replace(other, failed_at=verdict.failed_at))
        retry = replace(message.retry, own_turn=verdict.turn if is_own else "")
        self._outbox.save(replace(message, retry=retry))

    def _plan(self, agent: LiveAgent, retry: Retry) -> None:
        [message_id] = message_ids(uuid.uuid4().hex, 1)
        message = replace(_message(agent, message_id, retry), sender="tmux-agents")
        if retry.attempt > MOST_TRIES:
            detail = f"{MOST_TRIES} tries have failed, so no more are planned"
            failed = replace(message, status=MessageStatus.FAILED, reason=GAVE_UP, detail=detail)
            self._outbox.keep_unsent(failed, PROMPT)
        elif agent.takes_messages and not agent.stopping:
            self._outbox.post(agent, message, PROMPT)

    def _standing(self, agent: LiveAgent) -> Standing:
        return Standing(
            agent.verdict,
            agent.facts.conversation,
            has_record=agent.facts.record is not None,
            resets_at=agent.usage_limit.resets_at if agent.usage_limit else None,
            last=self._outbox.last_retries.get(agent.id),
        )


def _message(
    agent: LiveAgent, message_id: str, retry: Retry, caller: Caller | None = None
) -> Message:
    message = Message(message_id, agent.id, agent.name, USER, time.time(), ahead=True, retry=retry)
    return replace(message, sender=caller.name, sender_id=caller.id) if caller else message
