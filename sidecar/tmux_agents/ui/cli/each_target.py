"""Runs a command for one target or several, and prints a result for each."""

from __future__ import annotations

import sys
from collections.abc import Callable, Mapping
from functools import partial
from typing import Any

from tmux_agents.ui.call import Call
from tmux_agents.ui.targets import ask_for_targets

# Prints the answer for one agent, and returns its exit status.
ShowOne = Callable[[Call, Mapping[str, Any]], int]


def ask(call: Call, op: str, request: Mapping[str, Any], timeout: float | None) -> dict[str, Any]:
    act = partial(call.sidecar.ask, timeout=timeout)
    return ask_for_targets(op, request, call.sidecar.ask, act)


def show(call: Call, answer: Mapping[str, Any], show_one: ShowOne, *, label: bool = False) -> int:
    """Print each result as for a single target. The status is 0 only if it is 0 for all of them."""
    if "results" not in answer:
        return show_one(call, answer)
    from tmux_agents.ui.tables import about

    call.show(answer)
    part, status = _Part(call), 0
    for number, result in enumerate(answer["results"]):
        if label:
            part.show({}, "\n" * bool(number) + f"== {about(result['agent'])}")
        if "error" in result:
            call.warn([f"{result['agent']['name']}: {result['error']}"])
        status = max(status, 1 if "error" in result else show_one(part, result))
    return status


class _Part(Call):
    """Prints one result's text. The whole answer's JSON and warnings are already out."""

    def __init__(self, call: Call) -> None:
        super().__init__(call.paths, as_json=call.as_json, server_named=call.server_named)

    def show(self, answer: Mapping[str, Any], text: str = "") -> int:
        if not self.as_json:
            super().show({}, text)
            # This keeps each agent's lines in order with those on stderr.
            sys.stdout.flush()
        return 0
