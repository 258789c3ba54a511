"""The messages that wait for one agent, and the order in which they go."""

from __future__ import annotations

from collections.abc import Iterable

from tmux_agents.core.message import Message, MessageStatus


def next_up(waiting: Iterable[Message]) -> Message | None:
    """Return the message that is being typed, or else the first that nothing has set aside.

    One that is marked `ahead` counts as the first.
    """
    free = [m for m in waiting if not (m.is_in_agent_queue or m.is_behind_failure)]
    return min(
        free, key=lambda m: (m.status is not MessageStatus.SENDING, not m.ahead), default=None
    )


def held_up(waiting: Iterable[Message]) -> list[Message]:
    """Return the messages that are held, or are behind one that is. The first has a reason."""
    messages = [message for message in waiting if not message.is_in_agent_queue]
    first, stalled = next_up(messages), [m for m in messages if m.is_behind_failure]
    if first is None or first.reason is None:
        return stalled
    return [first, *(message for message in messages if message is not first)]
