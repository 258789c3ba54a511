"""Holding a message until other agents are done, and adding their replies to it."""

from __future__ import annotations

import logging
import time
from collections.abc import Sequence
from dataclasses import replace

from tmux_agents.core.errors import Failure
from tmux_agents.core.message import AFTER, Message, MessageStatus, Predecessor
from tmux_agents.core.states import State
from tmux_agents.features.messages import chain_rules
from tmux_agents.features.messages.chain_rules import Progress
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.messages.usage_limits import UsageLimits
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

log = logging.getLogger(__name__)


class Chains:
    def __init__(self, watcher: Watcher, outbox: Outbox, limits: UsageLimits) -> None:
        self._roster, self._outbox, self._limits = watcher.roster, outbox, limits
        self._is_reviewing = self._is_due = False
        # This comes before the dispatcher can give an agent that is done its next message.
        watcher.events.looked.subscribe(self.review)
        outbox.left.subscribe(self._note)
        outbox.changed.subscribe(self._note_resend)

    def check(self, agent: LiveAgent, after: Sequence[LiveAgent]) -> None:
        """Refuse a chain that would make agents wait for each other."""
        ids = (each.id for each in after)
        if path := chain_rules.paths_from(ids, self._outbox.chained.values()).get(agent.id):
            names = [agent.name, *(self._roster.info_of(each).name for each in path)]
            circle = f"that would be a circle: {' after '.join(names)}"
            advice = f"`tmux-agents outbox {names[1]}` shows the message that is in the way"
            advice = advice if path[1:] else "a message waits for its own agent anyway"
            raise Failure("deadlock", f"{circle}; {advice}")

    def awaited_by(self, message_id: str) -> list[str]:
        """List the ids of the agents that this message waits for, also through other chains."""
        chained = self._outbox.chained
        ids = (each.id for each in chained[message_id].after) if message_id in chained else ()
        return list(chain_rules.paths_from(ids, chained.values()))

    def post(
        self, agent: LiveAgent, message: Message, text: str, after: Sequence[LiveAgent]
    ) -> Message:
        """Put a message in the outbox, held for those of these agents that are not done yet."""
        if not after:
            return self._outbox.post(agent, message, text)
        self.check(agent, after)
        awaited = tuple(self._predecessor(each, message.created) for each in after)
        chained = replace(message, status=MessageStatus.HELD, reason=AFTER, after=awaited)
        posted = self._outbox.post(agent, chained, text)
        self.review()
        return self._outbox.rows.get(posted.id) or posted

    def release(self, message: Message) -> None:
        """Wait no longer for the predecessors that have failed or were interrupted."""
        self._advance(message, in_spite_of_trouble=True)

    def review(self) -> None:
        """Bring each chain up to date. A message that fails here can change others in turn."""
        self._is_due = True
        if self._is_reviewing:
            return
        self._is_reviewing = True
        try:
            while self._is_due:
                self._is_due = False
                self._advance_all()
        finally:
            self._is_reviewing = False

    def _advance_all(self) -> None:
        for message_id in list(self._outbox.chained):
            if message := self._outbox.chained.get(message_id):
                try:
                    self._advance(message)
                except Failure as failure:
                    log.warning("message %s waits: %s", message.id, failure)

    def _predecessor(self, agent: LiveAgent, now: float) -> Predecessor:
        # A message that waits can be newer than now, if the clock has been set back.
        until = max([now, *(message.created for message in self._outbox.waiting(agent.id))])
        return Predecessor(agent.id, agent.name, until)

    def _note_resend(self, changed: Message) -> None:
        chained = self._outbox.chained.values()
        if any(changed.id in each.lost for message in chained for each in message.after):
            self._note(changed)

    def _note(self, changed: Message) -> None:
        for message in list(self._outbox.chained.values()):
            if all(each.id != changed.agent for each in message.after):
                continue
            after = tuple(
                chain_rules.after_change(each, changed) if each.id == changed.agent else each
                for each in message.after
            )
            if after != message.after:
                self._outbox.save(replace(message, after=after))
        self.review()

    def _advance(self, stored: Message, *, in_spite_of_trouble: bool = False) -> None:
        agents = {each.id: agent for each in stored.after if (agent := self._roster.get(each.id))}
        if gone := [each.name for each in stored.after if each.id not in agents]:
            self._fail(stored, "after_exited", f"{gone[0]} has exited first")
            return
        seen = tuple(_after_look(each, agents[each.id], stored.created) for each in stored.after)
        message, troubles = replace(stored, after=seen), []
        for awaited in seen:
            agent = agents[awaited.id]
            progress = self._progress(agent, awaited)
            if progress.is_done or (progress.trouble and in_spite_of_trouble):
                message = self._without(message, agent)
                if not message.is_chained:
                    return
            elif progress.trouble:
                troubles.append(f"{agent.name} {progress.trouble}")
        message = replace(message, detail=", ".join(troubles) or None)
        if message != stored:
            self._outbox.save(message)

    def _progress(self, agent: LiveAgent, awaited: Predecessor) -> Progress:
        is_limited = agent.verdict.state is State.ERROR and self._limits.hold(agent, time.time())
        goes_on = bool(is_limited) or self._outbox.is_retrying(agent.id)
        line = self._outbox.waiting(agent.id)
        return chain_rules.progress_of(awaited, agent.verdict, line, goes_on=goes_on)

    def _without(self, message: Message, done: LiveAgent) -> Message:
        """Stop waiting for one agent. Its reply is stored now, since it may go on to other work."""
        after = tuple(each for each in message.after if each.id != done.id)
        rest = replace(message, after=after)
        if not after:
            rest = replace(rest, status=MessageStatus.QUEUED, reason=None, detail=None)
        if not message.with_reply:
            self._outbox.save(rest)
            return rest
        text = self._outbox.rows.text(message.id)
        # After a failure, an earlier turn's reply would pass for the answer to this task.
        reply = done.last_reply(of_last_turn=done.verdict.state is not State.COMPLETE)
        text = chain_rules.with_reply(text, done.name, reply, after)
        try:
            return self._outbox.edit(self._roster.get(message.agent), rest, text)
        except Failure as failure:
            if failure.code == "storage":
                raise
            return self._fail(message, "refused", str(failure))

    def _fail(self, message: Message, reason: str, detail: str) -> Message:
        failed = replace(message, status=MessageStatus.FAILED, reason=reason, detail=detail)
        self._outbox.save(failed)
        return failed


def _after_look(awaited: Predecessor, agent: LiveAgent, since: float) -> Predecessor:
    has_replied = agent.facts.conversation.replied or agent.facts.record is None
    return chain_rules.after_look(awaited, since, agent.verdict, has_replied=has_replied)
