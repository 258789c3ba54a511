"""Asks the sidecar to act, for a TARGET that may name several agents."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from tmux_agents.features.teamwork.target_lists import is_list

Ask = Callable[[str, dict[str, Any]], dict[str, Any]]


def ask_for_targets(op: str, arguments: Mapping[str, Any], find: Ask, act: Ask) -> dict[str, Any]:
    """Find the agents with one request, and then act on them with another, which may take long.

    Names become ids first, so that a request that is repeated cannot reach another agent. The
    answer for a list has `results`.
    """
    target, after = arguments["target"], arguments.get("after")
    if not is_list(target) and after is None:
        # A repeated `send` is recognised by its message's id.
        if op != "send":
            target = find("find", {"target": target})["agent"]["id"]
        return act(op, {**arguments, "target": target})
    found = find("find_targets", {"target": target, "after": after, "to_type": op != "wait"})
    request = {**arguments, "after": found["after"]}
    if not is_list(target):
        return act(op, {**request, "target": found["targets"][0]})
    answer = act(f"{op}_each", {**request, "targets": found["targets"]})
    return {**answer, "warnings": [*found["warnings"], *answer["warnings"]]}
