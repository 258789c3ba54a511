"""When a failed turn is continued, when that is called off, and what `@agents-retry` says."""

from __future__ import annotations

from dataclasses import dataclass, replace

from tmux_agents.core.conversation import Conversation
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.message import Message, MessageStatus, Retry
from tmux_agents.core.states import USAGE_LIMIT, State

OPTION = "@agents-retry"
# Trying again cannot mend the other reasons, `sign_in` and `refused`.
REASONS = (USAGE_LIMIT, "overloaded", "rate_limit", "disconnected", "api_error")
MOST_TRIES = 5
# Why we cancel a retry. One that a person has cancelled has no reason.
WENT_ON, WAIT_CANCELLED, TURNED_OFF = "went_on", "wait_cancelled", "retry_off"
GAVE_UP = "gave_up"
# The pause before the first try. Each later one is three times as long, for 20 minutes in all.
_FIRST_PAUSE = 10.0
# A retry that was due longer ago is not planned, so turning the option on wakes no old failure.
_OVERDUE = 600.0


@dataclass(frozen=True)
class Standing:
    """What the rules need to know about an agent."""

    verdict: Verdict
    conversation: Conversation
    has_record: bool
    resets_at: float | None
    # Its latest retry, whatever has become of that.
    last: Message | None


def parse_option(value: str) -> tuple[frozenset[str], str | None]:
    """Return the reasons that the option names, and what is wrong with it, if anything."""
    words = frozenset(value.lower().replace(",", " ").replace("-", "_").split()) - {"off"}
    if "on" in words:
        words = words - {"on"} | set(REASONS[:2])
    wrong = words.difference(REASONS)
    problem = f"{OPTION}: {min(wrong)} is not one of {' '.join(REASONS)}" if wrong else None
    return words - wrong, problem


def on_request(standing: Standing) -> Retry:
    """Make the retry for the present failure. Asking for one starts the count of tries anew."""
    failed_at = standing.verdict.failed_at or standing.verdict.since
    prompted_at = standing.conversation.prompted_at or failed_at
    return Retry(standing.verdict.turn, releases_from=min(prompted_at, failed_at))


def by_option(standing: Standing, reasons: frozenset[str], now: float) -> Retry | None:
    """Make the retry that the option asks for, if it does. Its `attempt` may be one too many."""
    verdict, last = standing.verdict, standing.last
    if verdict.state is not State.ERROR or verdict.reason not in reasons or is_declined(standing):
        return None
    if verdict.reason == USAGE_LIMIT and standing.resets_at is None:
        return None
    has_one = last and last.retry and last.retry.turn == verdict.turn and last.reason != TURNED_OFF
    if has_one or (last and last.is_open_retry):
        return None
    earlier = _earlier(standing)
    attempt = earlier.attempt + (earlier.own_turn == verdict.turn) if earlier else 1
    not_before = (verdict.failed_at or verdict.since) + _FIRST_PAUSE * 3 ** (attempt - 1)
    if max(not_before, standing.resets_at or 0) < now - _OVERDUE:
        return None
    return replace(
        on_request(standing), attempt=attempt, not_before=not_before, automatic_for=verdict.reason
    )


def is_declined(standing: Standing) -> bool:
    """Whether a person has called off the continuation, and has not prompted the agent since."""
    last, prompted_at = standing.last, standing.conversation.prompted_at
    if standing.conversation.wait_cancelled_at > prompted_at:
        return True
    if not (last and last.retry and last.status is MessageStatus.CANCELLED) or last.reason:
        return False
    # A notice can wake an agent, which then fails again with no new prompt.
    return last.retry.turn == standing.verdict.turn or 0 < prompted_at < last.created


def why_called_off(message: Message, standing: Standing, reasons: frozenset[str]) -> str | None:
    """Say why a retry that has not been typed must not be, or return None if it still stands."""
    assert message.retry is not None
    verdict, turn = standing.verdict, standing.conversation.turn
    # A command such as /status can look like a turn for a moment, but the record has none.
    is_open = turn is not None and turn.ending is None
    is_at_work = is_open if standing.has_record else verdict.state is State.RUNNING
    if is_at_work or verdict.turn != message.retry.turn or verdict.state is State.IDLE:
        return WENT_ON
    if standing.conversation.wait_cancelled_at > message.created:
        return WAIT_CANCELLED
    if not message.retry.automatic_for:
        return None
    if standing.conversation.wait_cancelled_at > standing.conversation.prompted_at:
        return WAIT_CANCELLED
    return None if message.retry.automatic_for in reasons else TURNED_OFF


def _earlier(standing: Standing) -> Retry | None:
    """Return the latest retry, if the present failure is its own or the one that it was for."""
    retry = standing.last.retry if standing.last else None
    return retry if retry and standing.verdict.turn in (retry.turn, retry.own_turn) else None
