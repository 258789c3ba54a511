"""The `action` command, which lists the user's `[actions]` or runs one."""

from __future__ import annotations

import os
from dataclasses import asdict

from tmux_agents.core.errors import Failure
from tmux_agents.ui.call import Call
from tmux_agents.ui.tables import table
from tmux_agents.ui.user_actions import prepare_action

_NO_ACTIONS = "No actions. Add [actions.NAME] to config.toml, with a key and a command."


def action(call: Call) -> int:
    name, target = call.arguments["name"], call.arguments["target"]
    if name is None:
        return _list_actions(call)
    if target is None:
        raise Failure("usage", f"name the agent to run it for: tmux-agents action {name} TARGET")
    terminal = os.isatty(0) and os.isatty(1) and not call.as_json
    prepared = prepare_action(call.sidecar, name, target, terminal=terminal)
    status, output = prepared.run_captured() if call.as_json else (prepared.run(), None)
    ran = {"action": asdict(prepared.action), "agent": prepared.agent}
    call.show({**ran, "status": status, "output": output})
    if status:
        call.warn([prepared.outcome(status)])
    return status if status in (0, 130) else 1


def _list_actions(call: Call) -> int:
    answer = call.sidecar.ask("actions")
    rows = [(each["name"], each["key"], each["command"]) for each in answer["actions"]]
    text = table(("NAME", "KEY", "COMMAND"), rows, ("COMMAND",)) if rows else _NO_ACTIONS
    return call.show(answer, text)
