"""The messages that wait for one agent, and the order in which they go."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tmux_agents.core.message import TIMED, Message, MessageStatus


def next_up(waiting: Iterable[Message]) -> Message | None:
    """Return the message that is being typed, or else the first that nothing has set aside.

    One that is marked `ahead` counts as the first. One that is marked `now` passes a first message
    that waits for a time.
    """
    free = [m for m in waiting if not (m.is_in_agent_queue or _is_set_aside(m))]
    first = min(
        free, key=lambda m: (m.status is not MessageStatus.SENDING, not m.ahead), default=None
    )
    if first and first.reason in TIMED and not first.now:
        return next((message for message in free if message.now), first)
    return first


def held_up(waiting: Iterable[Message]) -> list[Message]:
    """Return the messages that are held, or are behind one that is. The first has a reason."""
    messages = [message for message in waiting if not message.is_in_agent_queue]
    first = next_up(messages)
    if first is None or first.reason is None:
        return [message for message in messages if _is_set_aside(message)]
    return [first, *(message for message in messages if message is not first)]


def depends_on_pane(waiting: Sequence[Message]) -> bool:
    """Whether a message waits for the agent's pane, and not for a time or for other agents."""
    first = next_up(waiting)
    is_due = first is not None and first.reason not in TIMED
    return is_due or any(message.is_in_agent_queue for message in waiting)


def _is_set_aside(message: Message) -> bool:
    return message.is_behind_failure or message.is_chained
