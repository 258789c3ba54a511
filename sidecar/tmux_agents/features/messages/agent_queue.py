"""Following the messages in an agent's own queue."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable
from dataclasses import replace

from tmux_agents.core.message import MessageStatus
from tmux_agents.core.rest import time_to_drain
from tmux_agents.core.states import Composer, State
from tmux_agents.features.messages.composer_text import has_text_of
from tmux_agents.features.messages.delivery import Delivery
from tmux_agents.watcher.live_agent import LiveAgent


async def follow(agent: LiveAgent, delivery: Delivery, is_typing: Callable[[], bool]) -> None:
    """Wait until the conversation has a message from the agent's queue, or never will.

    While `is_typing` holds, what the composer shows is the outbox's own doing.
    """
    trace, words = delivery.receipt.trace, None
    earlier_refusal = agent.reading.last_turn
    while delivery.message.is_in_agent_queue:
        delivery.read()
        verdict, reading = agent.verdict, agent.reading
        if reading.refusal and reading.last_turn != earlier_refusal:
            words = reading.refusal
        left = None if is_typing() else _time_to_drain(agent)
        is_running = verdict.state is State.RUNNING and not is_typing()
        if trace.taken:
            delivery.note(status=MessageStatus.DELIVERED, reason=None)
        elif trace.is_behind:
            await asyncio.sleep(0.01)
        elif agent.gone and trace.is_traced:
            delivery.fail("withdrawn")
        elif agent.gone:
            delivery.note(status=MessageStatus.UNCONFIRMED, reason="no_receipt")
        elif is_running and delivery.is_in_composer():
            await _came_back(delivery, trace.refusal)
        elif left == 0:
            await _after_the_queue(agent, delivery, trace.refusal or words)
        else:
            await agent.changed(left)


def _time_to_drain(agent: LiveAgent) -> float | None:
    verdict, turn = agent.verdict, agent.facts.conversation.turn
    # Codex 0.144 can garble its screen when a tall text comes back.
    if verdict.state is State.UNKNOWN and turn and turn.ending:
        verdict = replace(verdict, state=State.IDLE)
    return time_to_drain(verdict, time.time())


async def _came_back(delivery: Delivery, words: str | None) -> None:
    """In a turn, either a person has fetched the text to edit it, or a hook has refused it."""
    if delivery.touched or delivery.receipt.trace.received:
        delivery.stranded = True
        delivery.fail("withdrawn")
    else:
        await delivery.hand_back(words)


async def _after_the_queue(agent: LiveAgent, delivery: Delivery, words: str | None) -> None:
    """Settle a message that the record still lacks, now that the agent rests."""
    trace, draft = delivery.receipt.trace, agent.reading.draft
    interrupted = delivery.was_interrupted()
    if words or (trace.saw_empty_turn and not interrupted):
        await delivery.hand_back(words)
    elif has_text_of(draft, delivery.typed) or (interrupted and (draft or trace.is_traced)):
        # What a person's own interrupt brings back is their draft.
        delivery.stranded = agent.reading.composer is not Composer.EMPTY
        delivery.fail("withdrawn")
    elif not trace.is_traced:
        delivery.note(status=MessageStatus.DELIVERED, reason=None)
    elif 0 <= (rested := time.time() - agent.verdict.since) < delivery.time_for_receipt:
        # On a busy machine, the agent can take seconds to begin the turn of a long text.
        await agent.changed(delivery.time_for_receipt - rested)
    else:
        delivery.note(status=MessageStatus.UNCONFIRMED, reason="no_receipt")
