"""Lets the user choose a recent conversation to resume, or an agent's own picker."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line, shorten
from tmux_agents.ui.call import Call
from tmux_agents.ui.picker import pick
from tmux_agents.ui.tables import age, directory

_LONGEST_DIRECTORY = 24


@dataclass(frozen=True)
class Resumption:
    """The sidecar request that carries out the user's choice."""

    op: str
    arguments: dict[str, Any]


def pick_and_resume(call: Call, request: dict[str, Any]) -> dict[str, Any]:
    chosen = pick_resumption(call, request)
    return call.sidecar.ask(chosen.op, chosen.arguments, timeout=None)


def pick_resumption(call: Call, request: dict[str, Any]) -> Resumption:
    found = call.sidecar.ask("conversations", request, timeout=60)
    offered = call.sidecar.ask("choices", request)["choices"]
    installed = {choice["kind"] for choice in offered if choice["installed"]}
    rows, resumptions = [], []
    for past in found["conversations"]:
        place = shorten(one_line(directory(past["cwd"])), _LONGEST_DIRECTORY, keep_end=True)
        task = past["task"] or past["id"]
        if past["gone"]:
            task = f"({one_line(past['gone'].rpartition('/')[2])} is gone) {task}"
        rows.append((past["kind"], age(past["updated"]), place, task))
        resumptions.append(Resumption("resume", {**request, "target": past["id"]}))
    ids = [past["id"] for past in found["conversations"]]
    for kind, label in found["pickers"].items():
        if kind in installed:
            rows.append((kind, "", "more…", f"Open {label}'s own picker"))
            # The user has to choose there, so it must not open out of sight.
            handover = {"what": kind, "picker": True, "go": True}
            resumptions.append(Resumption("spawn", {**request, **handover}))
    if not rows:
        raise Failure("not_found", "there is no conversation to resume, and no agent on PATH")
    try:
        return resumptions[pick("Resume", rows)]
    except Failure as failure:
        lines = [f"{each}  {'  '.join(row)}" for each, row in zip(ids, rows, strict=False)]
        cause = "there is no terminal to choose on; name an exited agent or a conversation id"
        raise Failure(failure.code, "\n".join([cause, *lines])) from None
