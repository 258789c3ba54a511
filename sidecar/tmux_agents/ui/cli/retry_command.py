"""The command that asks a failed agent to continue."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tmux_agents.features.messages.status_text import describe_retry
from tmux_agents.ui.call import Call
from tmux_agents.ui.cli import each_target
from tmux_agents.ui.cli.message_commands import LOST


def retry(call: Call) -> int:
    return each_target.show(call, each_target.ask(call, "retry", call.arguments, 60), _show)


def _show(call: Call, answer: Mapping[str, Any]) -> int:
    message = answer["message"]
    call.show(answer, f"{describe_retry(message)} [{message['id']}]")
    return 1 if message["status"] in LOST else 0
