"""The commands that end an agent's turn, or the agent."""

from __future__ import annotations

from tmux_agents.ui.call import Call
from tmux_agents.ui.tables import about


def interrupt(call: Call) -> int:
    answer = call.sidecar.ask("interrupt", call.arguments, timeout=60)
    text = f"Interrupted {about(answer['agent'])}" if answer["interrupted"] else ""
    return call.show(answer, text)


def stop(call: Call) -> int:
    agent = call.sidecar.ask("find", call.arguments)["agent"]
    answer = call.sidecar.ask("stop", {**call.arguments, "target": agent["id"]}, timeout=90)
    return call.show(answer, f"Stopped {about(answer['agent'])}")
