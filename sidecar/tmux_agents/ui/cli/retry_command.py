"""The command that asks a failed agent to continue."""

from __future__ import annotations

from tmux_agents.features.messages.status_text import describe_retry
from tmux_agents.ui.call import Call


def retry(call: Call) -> int:
    answer = call.sidecar.ask("retry", call.arguments, timeout=60)
    message = answer["message"]
    call.show(answer, f"{describe_retry(message)} [{message['id']}]")
    return 1 if message["status"] in ("failed", "unconfirmed") else 0
