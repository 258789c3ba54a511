"""What people are told of a message."""

from __future__ import annotations

from collections.abc import Mapping

_REASONS = {
    "busy": "it is in a turn",
    "blocked": "it waits for you in a dialog",
    "draft": "there is a draft in its composer",
    "typing": "someone is typing there",
    "copy_mode": "its pane is in copy mode, or takes no input",
    "other_view": "its pane shows a subagent or a side thread",
    "starting": "it is still starting",
    "paused": "it is suspended",
    "unknown_screen": "its composer does not show",
    "interrupted": "it was just interrupted; you have 30 s to speak first",
    "settings": "its own settings leave no safe key to type; see `tmux-agents doctor`",
    "storage": "the store cannot be written; see `tmux-agents doctor`",
    "text_lost": "its text was in a damaged store",
    "failed_turn": "an earlier turn failed; `tmux-agents outbox release {to}` lets it go",
    "agent_queue": "it is in the agent's own queue",
    "refused": "the agent did not take it",
    "withdrawn": "it came back before the conversation had it",
    "agent_exited": "it has exited",
    "no_receipt": "it was typed, but no receipt came",
}


def describe_status(message: Mapping[str, object]) -> str:
    status, to, reason = message["status"], message["to"], str(message["reason"])
    if status == "delivered":
        return f"Delivered to {to}"
    words = message.get("detail") or _REASONS.get(reason, "").format(to=to)
    why = f" ({reason}): {words}" if words else ""
    behind = ", behind another message" if status == "queued" else ""
    return f"{str(status).capitalize()} for {to}{why}{behind}"
