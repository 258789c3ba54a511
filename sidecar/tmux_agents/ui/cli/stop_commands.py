"""The commands that end an agent's turn, or the agent."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tmux_agents.ui.call import Call
from tmux_agents.ui.cli import each_target
from tmux_agents.ui.tables import about


def interrupt(call: Call) -> int:
    answer = call.sidecar.ask("interrupt", call.arguments, timeout=60)
    text = f"Interrupted {about(answer['agent'])}" if answer["interrupted"] else ""
    return call.show(answer, text)


def stop(call: Call) -> int:
    answer = each_target.ask(call, "stop", call.arguments, timeout=90)
    return each_target.show(call, answer, _show_in_list if "results" in answer else _show_stopped)


def _show_stopped(call: Call, answer: Mapping[str, Any]) -> int:
    return call.show(answer, f"Stopped {about(answer['agent'])}")


def _show_in_list(call: Call, result: Mapping[str, Any]) -> int:
    """Unlike a single target, a list may name an agent that has exited."""
    if result["agent"]["reason"] == "stopped":
        return _show_stopped(call, result)
    return call.show(result, f"{about(result['agent'])} has already exited")
