"""Which messages a failed turn holds, and when the agent has made up for that turn."""

from __future__ import annotations

from dataclasses import replace

from tmux_agents.core.clock_changes import is_ahead
from tmux_agents.core.conversation import Conversation
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.message import FAILED_TURN, Message, MessageStatus
from tmux_agents.core.states import Ending, State
from tmux_agents.features.messages.gate import Hold


def reviewed(
    message: Message,
    verdict: Verdict,
    conversation: Conversation,
    now: float,
    limit: Hold | None = None,
    *,
    is_retrying: bool = False,
) -> Message:
    """Return the waiting message, held or released as the agent's turns now require."""
    if message.status is MessageStatus.SENDING or message.is_chained or message.retry:
        return message
    if not message.is_behind_failure:
        failed_at = _last_failure(verdict, conversation)
        if failed_at is None or is_ahead(failed_at, now) or message.released_at >= failed_at:
            return message
        if message.created >= failed_at and not is_ahead(message.created, now):
            return message
        message = replace(message, status=MessageStatus.HELD, failed_at=failed_at)
    is_unprompted = conversation.prompted_at < (message.failed_at or 0)
    if verdict.state is State.COMPLETE and conversation.replied and is_unprompted:
        return released(message, now)
    is_open = conversation.turn is not None and conversation.turn.ending is None
    is_at_work = verdict.state is State.RUNNING or (is_open and verdict.state is not State.IDLE)
    goes_on = is_retrying or (is_unprompted and is_at_work and conversation.turn is not None)
    reason, until = (limit.reason, limit.until) if limit else (FAILED_TURN, None)
    if (message.reason, message.until, message.awaits_continuation) == (reason, until, goes_on):
        return message
    return replace(message, reason=reason, until=until, awaits_continuation=goes_on)


def released(message: Message, now: float) -> Message:
    """Free a message from the turns that have failed so far. Any other hold on it stays."""
    if not message.is_behind_failure:
        return replace(message, released_at=now)
    free = replace(message, failed_at=None, awaits_continuation=False, released_at=now)
    return replace(free, status=MessageStatus.QUEUED, reason=None, until=None)


def _last_failure(verdict: Verdict, conversation: Conversation) -> float | None:
    if verdict.state is State.ERROR:
        return verdict.failed_at or verdict.since
    # A prompt from the agent's own queue can follow a failure too soon for `error` to show. A
    # failure that no prompt has followed may only be an attempt that the agent is repeating.
    followed = conversation.recent if conversation.unanswered else conversation.recent[:-1]
    return max((turn.at for turn in followed if turn.ending is Ending.FAILED), default=None)
