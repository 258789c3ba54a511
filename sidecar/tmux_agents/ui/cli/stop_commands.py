"""The commands that end an agent's turn, or the agent."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.ui.call import Call
from tmux_agents.ui.cli import each_target
from tmux_agents.ui.tables import about
from tmux_agents.ui.targets import ask_for_targets


def interrupt(call: Call) -> int:
    answer = call.sidecar.ask("interrupt", call.arguments, timeout=60)
    text = f"Interrupted {about(answer['agent'])}" if answer["interrupted"] else ""
    return call.show(answer, text)


def stop(call: Call) -> int:
    found: dict[str, Any] = {}

    def find(op: str, request: dict[str, Any]) -> dict[str, Any]:
        found.update(call.sidecar.ask(op, request))
        return found

    def act(op: str, request: dict[str, Any]) -> dict[str, Any]:
        try:
            return call.sidecar.ask(op, request, timeout=90)
        except Failure as failure:
            if failure.code != "no_server":
                raise
            return _after_the_server(found)

    answer = ask_for_targets("stop", call.arguments, find, act)
    return each_target.show(call, answer, _show_in_list if "results" in answer else _show_stopped)


def _after_the_server(found: Mapping[str, Any]) -> dict[str, Any]:
    """Answer for a sidecar that has ended with its server, when the last pane closed."""
    gone = {"state": "exited", "reason": "stopped"}
    warnings = ["the tmux server has ended too"]
    if "agent" in found:
        return {"agent": {**found["agent"], **gone}, "warnings": warnings}
    agents = [{**each, **gone} for each in found["agents"]]
    results = [{"agent": each, "warnings": []} for each in agents]
    return {"agents": agents, "results": results, "warnings": warnings}


def _show_stopped(call: Call, answer: Mapping[str, Any]) -> int:
    return call.show(answer, f"Stopped {about(answer['agent'])}")


def _show_in_list(call: Call, result: Mapping[str, Any]) -> int:
    """Unlike a single target, a list may name an agent that has exited."""
    if result["agent"]["reason"] == "stopped":
        return _show_stopped(call, result)
    return call.show(result, f"{about(result['agent'])} has already exited")
