"""The `restore` command."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line
from tmux_agents.ui.call import Call, surroundings


def restore(call: Call) -> int:
    if call.arguments["dismiss"]:
        return _dismiss(call)
    answer = call.sidecar.ask("restore", {**call.arguments, **surroundings(call)}, timeout=None)
    lines = [one_line(_line(each)) for each in answer["agents"]]
    call.show(answer, "\n".join(lines) or "No agent is lost.")
    return 1 if any(each["status"] == "failed" for each in answer["agents"]) else 0


def _dismiss(call: Call) -> int:
    if call.arguments["dry_run"]:
        raise Failure("usage", "give --dismiss or --dry-run, and not both")
    answer = call.sidecar.ask("dismiss_lost")
    names = ", ".join(agent["name"] for agent in answer["dismissed"])
    said = f"Dismissed {names}. `tmux-agents restore` still works."
    return call.show(answer, said if names else "There is nothing to dismiss.")


def _line(each: Mapping[str, Any]) -> str:
    lost, agent = each["lost"], each["agent"]
    if agent:
        return f"Restored {agent['name']}, in pane {agent['pane']}"
    if each["status"] == "planned":
        place = each.get("place")
        window = f" (window {place['session']}:{place['index']})" if place else ""
        return f"Would restore {lost['name']}, in {lost['cwd']}{window}"
    return f"Not restored: {lost['name']} ({each['reason']})"
