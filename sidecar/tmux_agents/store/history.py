"""Deletes old agents and messages from the store."""

from __future__ import annotations

from tmux_agents.core.message import WAITING
from tmux_agents.store.store import Store

KEPT = 7 * 24 * 3600


def prune(store: Store, now: float) -> list[str]:
    """Delete the agents that exited, and the messages that were sent, too long ago.

    Return the ids of the deleted messages. A message that is still waiting is kept.
    """
    old, values = "created < ? AND status NOT IN (?, ?, ?)", (now - KEPT, *WAITING)
    messages = store.read("messages", "id", old, values, str)
    store.write(
        (f"DELETE FROM messages WHERE {old}", values),
        ("DELETE FROM texts WHERE id NOT IN (SELECT id FROM messages)", ()),
        ("DELETE FROM agents WHERE exited < ?", (now - KEPT,)),
    )
    if messages:
        store.scrub()
    return messages
