"""What people are told of a message."""

from __future__ import annotations

from collections.abc import Mapping

# Importing `typing` would slow every key press.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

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
    "failed_turn": "an earlier turn failed; `tmux-agents retry {to}` continues that, and "
    "`tmux-agents outbox release {to}` lets this go",
    "usage_limit": "its account is at a usage limit",
    "backoff": "it has just failed, so the next try waits",
    "after": "it waits for {after}",
    "host_down": "its host cannot be reached, so this goes when the link is back",
    "host_removed": "its host is no longer in config.toml",
    "went_on": "the agent has gone on without it",
    "wait_cancelled": "you have cancelled the agent's own wait",
    "retry_off": "@agents-retry no longer names that error",
    "agent_queue": "it is in the agent's own queue",
    "refused": "the agent did not take it",
    "withdrawn": "it came back before the conversation had it",
    "agent_exited": "it has exited",
    "no_receipt": "it was typed, but no receipt came",
}


def describe_status(message: Mapping[str, Any]) -> str:
    status, to, reason = message["status"], message["to"], str(message["reason"])
    if status == "delivered":
        return f"Delivered to {to}"
    words = why_of(message)
    named = f" ({reason})" if message["reason"] else ""
    why = f"{named}: {words}" if words else ""
    behind = ", behind another message" if status == "queued" else ""
    return f"{str(status).capitalize()} for {to}{why}{behind}"


def why_of(message: Mapping[str, Any]) -> str:
    """Explain its reason, and say what to do about it."""
    to, reason = message["to"], str(message["reason"])
    after = ", ".join(message.get("after") or ())
    words = message.get("detail") or _REASONS.get(reason, "").format(to=to, after=after)
    if reason == "after" and message.get("detail"):
        words += f"; `tmux-agents outbox release {to}` lets it go"
    if reason == "gave_up":
        words += f"; `tmux-agents retry {to}` tries again"
    if until := message.get("until"):
        words += f", until {time_of_day(until)}"
    elif reason == "usage_limit":
        words = "it is about to continue by itself"
    return str(words)


def describe_retry(message: Mapping[str, Any]) -> str:
    if message["status"] == "delivered":
        return f"Asked {message['to']} to continue"
    if message["until"]:
        return f"{message['to']} will be asked to continue at {time_of_day(message['until'])}"
    return describe_status(message)


def time_of_day(moment: float) -> str:
    """A weekly limit can be days away, so this names the day too."""
    from datetime import datetime

    return f"{datetime.fromtimestamp(moment).astimezone():%a %H:%M:%S}"
