"""Waiting for an agent: for a state, a marker, or the reply to one message."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from tmux_agents.core.message import WAITING, MessageStatus, has_marker, to_type
from tmux_agents.core.rest import is_at_rest
from tmux_agents.core.states import Ending, State
from tmux_agents.core.text import first_few
from tmux_agents.features.messages.line import next_up
from tmux_agents.features.messages.outbox import Outbox
from tmux_agents.features.messages.trace import MessageTrace
from tmux_agents.features.messages.usage_limits import UsageLimits
from tmux_agents.watcher.live_agent import LiveAgent

# A record that lacks a delivered message for this long after the turn is another thread's.
_TRACE = 2.0
# A record that has the message gets this long to catch up with a reply that the screen shows.
_LATE_REPLY = 10.0
# Front ends give up on an answer after a minute, and a long paste can take more than that.
_LONGEST_DELIVERY = 45.0


@dataclass(frozen=True)
class WaitOutcome:
    """`word` is `done`, `blocked`, `error`, `exited` or `timeout`."""

    word: str
    reply: str | None = None
    note: str | None = None


async def until(
    agent: LiveAgent, check: Callable[[], WaitOutcome | float | None], deadline: float | None
) -> WaitOutcome:
    """`check` gives an outcome, or how soon to ask again, or None to wait for a change."""
    while True:
        found = check()
        if isinstance(found, WaitOutcome):
            return found
        if agent.gone:
            return WaitOutcome("exited")
        if agent.verdict.state is State.BLOCKED and agent.verdict.recheck is None:
            return WaitOutcome("blocked")
        left = None if deadline is None else deadline - time.time()
        if left is not None and left <= 0:
            return WaitOutcome("timeout")
        await agent.changed(min((s for s in (found, left) if s is not None), default=None))


async def for_agent(
    agent: LiveAgent,
    outbox: Outbox,
    limits: UsageLimits,
    states: Collection[State],
    marker: str | None,
    deadline: float | None,
    caller_id: str | None,
) -> WaitOutcome:
    """Wait for a state or a marker, or with neither, until it rests and no message can go.

    A failed turn that holds a message is an error, but for an agent only if it sent that message.
    A failure is not the end while it is being retried, or while messages wait for a usage limit.
    """
    turn_before, marked = agent.verdict.turn, False

    def check() -> WaitOutcome | None:
        nonlocal marked
        verdict = agent.verdict
        state = State.EXITED if agent.gone else verdict.state
        line = [message for message in outbox.waiting(agent.id) if not message.is_chained]
        goes_on = outbox.is_retrying(agent.id) or (line and limits.hold(agent, time.time()))
        settled = is_at_rest(verdict) and all(m.needs_release for m in line) and not goes_on
        # While more is to come, how an earlier turn ended is old news.
        current = settled or verdict.turn != turn_before
        if marker and current and verdict.state is not State.RUNNING:
            marked |= has_marker(agent.last_reply(of_last_turn=True) or "", marker)
        if marked and (not states or state in states):
            return WaitOutcome("done")
        if not marker and state in states:
            return WaitOutcome("done")
        if settled and not states and any(caller_id in (None, m.sender_id) for m in line):
            hint = f"`tmux-agents retry {agent.name}` continues it, and "
            hint += f"`tmux-agents outbox release {agent.name}` lets them go"
            return WaitOutcome("error", note=f"a failed turn holds its messages; {hint}")
        if state is State.ERROR and current and not goes_on:
            return WaitOutcome("error")
        if not settled or marker or states or agent.gone:
            return None
        chained = [each.id for each in outbox.waiting(agent.id) if each.is_chained]
        note = f"message {first_few(chained)} still waits for other agents" if chained else None
        return WaitOutcome("done", note=note)

    return await until(agent, check, deadline)


async def for_delivery(
    agent: LiveAgent, outbox: Outbox, message_id: str, deadline: float | None = None
) -> None:
    """Wait until the message has an outcome or is being held, or for as long as a front end can."""
    latest = time.time() + _LONGEST_DELIVERY
    while first := next_up(outbox.waiting(agent.id)):
        left = min(latest, deadline or latest) - time.time()
        if first.id != message_id or first.reason or left <= 0:
            return
        await agent.changed(min(left, 1))


async def for_reply(
    agent: LiveAgent, outbox: Outbox, message_id: str, deadline: float | None
) -> WaitOutcome:
    trace: MessageTrace | None = None

    def check() -> WaitOutcome | float | None:
        nonlocal trace
        message = outbox.rows.get(message_id)
        assert message is not None
        if message.needs_release or message.is_stalled:
            return WaitOutcome("error")
        if message.status in WAITING:
            return None
        if message.status is not MessageStatus.DELIVERED:
            return None if agent.gone else WaitOutcome("error")
        if message.command:
            return WaitOutcome("done") if is_at_rest(agent.verdict) else None
        trace = trace or MessageTrace(
            agent, message, to_type(message, outbox.rows.text(message_id))
        )
        trace.read()
        if trace.is_behind:
            return 0.01
        if trace.ended and (trace.closed or agent.gone or is_at_rest(agent.verdict)):
            doubted = trace.ended.doubtful and agent.verdict.state is State.ERROR
            return _ended(Ending.FAILED if doubted else trace.ended.ending, trace.ended.reply)
        if agent.gone or not is_at_rest(agent.verdict) or agent.verdict.turn == message.turn_before:
            return None
        patience = _LATE_REPLY if trace.taken and agent.verdict.state is State.COMPLETE else _TRACE
        if trace.is_traced and (left := agent.verdict.since + patience - time.time()) > 0:
            return left
        ending = {State.COMPLETE: Ending.FINISHED, State.ERROR: Ending.FAILED}
        reply = None if trace.is_traced else agent.last_reply()
        return _ended(ending.get(agent.verdict.state, Ending.INTERRUPTED), reply)

    outcome = await until(agent, check, deadline)
    if outcome.word == "error" and outbox.is_retrying(agent.id):
        return replace(outcome, note="the turn failed, and a retry is planned")
    if outcome.word == "exited":
        # Let the outbox record what became of the message.
        await asyncio.sleep(0.05)
    return outcome


def _ended(ending: Ending, reply: str | None) -> WaitOutcome:
    if ending is Ending.FINISHED:
        return WaitOutcome("done", reply)
    return WaitOutcome(
        "error", note="the turn failed" if ending is Ending.FAILED else "it was interrupted"
    )
