"""Which messages a failed turn holds, and when the agent has made up for that turn."""

from __future__ import annotations

from dataclasses import replace

from tmux_agents.core.clock_changes import is_ahead
from tmux_agents.core.conversation import Conversation
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.message import FAILED_TURN, Message, MessageStatus
from tmux_agents.core.states import Ending, State


def reviewed(message: Message, verdict: Verdict, conversation: Conversation, now: float) -> Message:
    """Return the waiting message, held or released as the agent's turns now require."""
    if message.status is MessageStatus.SENDING:
        return message
    if message.is_behind_failure:
        is_unprompted = conversation.prompted_at <= (message.failed_at or 0)
        continued = verdict.state is State.COMPLETE and conversation.replied and is_unprompted
        return released(message, now) if continued else message
    failed_at = _last_failure(verdict, conversation)
    if failed_at is None or is_ahead(failed_at, now) or message.released_at >= failed_at:
        return message
    if message.created < failed_at or is_ahead(message.created, now):
        return replace(message, status=MessageStatus.HELD, reason=FAILED_TURN, failed_at=failed_at)
    return message


def released(message: Message, now: float) -> Message:
    return replace(
        message, status=MessageStatus.QUEUED, reason=None, failed_at=None, released_at=now
    )


def _last_failure(verdict: Verdict, conversation: Conversation) -> float | None:
    if verdict.state is State.ERROR:
        return verdict.since
    # A prompt from the agent's own queue can follow a failure too soon for `error` to show. A
    # failure that no prompt has followed may only be an attempt that the agent is repeating.
    followed = conversation.recent if conversation.unanswered else conversation.recent[:-1]
    return max((turn.at for turn in followed if turn.ending is Ending.FAILED), default=None)
