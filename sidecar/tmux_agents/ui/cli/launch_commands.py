"""The commands that start agents."""

from __future__ import annotations

import os
import sys
from collections.abc import Mapping
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line
from tmux_agents.features.messages.status_text import describe_status
from tmux_agents.ui.call import Call, surroundings
from tmux_agents.ui.cli import each_target
from tmux_agents.ui.cli.message_commands import deadline_of, show_reply
from tmux_agents.ui.tables import about, state_of, whereabouts


def spawn(call: Call) -> int:
    arguments = call.arguments
    if arguments["timeout"] is not None and not arguments["wait"]:
        raise Failure("usage", "--timeout goes with --wait")
    request = {
        **arguments,
        **surroundings(call),
        "what": arguments["kind_or_preset"],
        "args": arguments["agent_args"],
        "cwd": arguments["cwd"] and os.path.expanduser(arguments["cwd"]),
        "deadline": deadline_of(call),
    }
    answer = _start(call, "spawn" if arguments["host"] is None else "spawn_on_host", request)
    if not arguments["wait"]:
        return show_started(call, answer)
    return each_target.show(call, answer, show_reply, label=True)


def fork(call: Call) -> int:
    return show_started(call, _start(call, "fork", {**call.arguments, **surroundings(call)}))


def _start(call: Call, op: str, request: dict[str, Any]) -> dict[str, Any]:
    try:
        return call.sidecar.ask(op, request, timeout=None, on_item=show_progress)
    except KeyboardInterrupt:
        call.warn(["a start that has begun goes on; `list` shows the agent, and `stop` ends it"])
        raise


def show_progress(item: Mapping[str, Any]) -> None:
    print(f"{one_line(item['branch'])}: {item['progress']}", file=sys.stderr, flush=True)


def show_started(call: Call, answer: Mapping[str, Any]) -> int:
    lines = []
    for result in answer.get("results", [answer]):
        agent = result["agent"]
        lines.append(f"{about(agent)} is {state_of(agent)}, {whereabouts(agent)}")
        if "message" in result:
            lines.append(describe_status(result["message"]))
    return call.show(answer, "\n".join(lines))
