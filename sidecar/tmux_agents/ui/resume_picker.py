"""Lets the user choose a conversation to resume, or an agent's own picker."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line, shorten
from tmux_agents.features.search.match import Match
from tmux_agents.ui.call import Call
from tmux_agents.ui.live_search import age_in_days
from tmux_agents.ui.picker import show_picker
from tmux_agents.ui.search_picker import SearchPicker
from tmux_agents.ui.tables import directory

_LONGEST_DIRECTORY, _LONGEST_BRANCH, _LONGEST_NAME = 20, 16, 16


@dataclass(frozen=True)
class Resumption:
    """The sidecar request that carries out the user's choice. It is `go` for a live agent."""

    op: str
    arguments: dict[str, Any]


def pick_resumption(call: Call, request: dict[str, Any]) -> Resumption:
    found = call.sidecar.ask("conversations", request, timeout=60)
    offered = call.sidecar.ask("choices", request)["choices"]
    installed = {choice["kind"] for choice in offered if choice["installed"]}
    pickers = [each for each in found["pickers"].items() if each[0] in installed]
    ids = [past["id"] for past in found["conversations"]]
    rows = [_recent_row(past) for past in found["conversations"]]
    rows += [(kind, "", "", "more…", f"Open {label}'s own picker") for kind, label in pickers]
    if not rows:
        raise Failure("not_found", "there is no conversation to resume, and no agent on PATH")
    picker = SearchPicker(call.paths, rows, ids, _found_row)
    try:
        index = show_picker(picker)
    finally:
        picker.search.cancel()
    if index is None:
        listed = zip(ids, rows, strict=False)
        lines = ["  ".join(filter(None, (each, *row))) for each, row in listed]
        cause = "there is no terminal to choose on; name an exited agent or a conversation id"
        raise Failure("usage", "\n".join([cause, *lines]))
    if index < len(ids):
        return _resume_or_go(call, request, ids[index])
    if index >= len(rows):
        return _resume_or_go(call, request, picker.found[index - len(rows)].conversation_id)
    # The user has to choose there, so it must not open out of sight.
    handover = {"what": pickers[index - len(ids)][0], "picker": True, "go": True}
    return Resumption("spawn", {**request, **handover})


def _resume_or_go(call: Call, request: dict[str, Any], conversation: str) -> Resumption:
    """Ask only now whether it is open, since the list may have been showing for a long time."""
    for agent in call.sidecar.ask("list")["agents"]:
        if agent["conversation_id"] == conversation:
            return Resumption("go", {"target": agent["id"], "client": request.get("client")})
    return Resumption("resume", {**request, "target": conversation})


def _recent_row(past: Mapping[str, Any]) -> tuple[str, ...]:
    task = past["task"] or past["id"]
    if past["gone"]:
        task = f"({one_line(past['gone'].rpartition('/')[2])} is gone) {task}"
    name, place = shorten(past["name"] or "", _LONGEST_NAME), _place(past["cwd"], past["branch"])
    return past["kind"], name, age_in_days(past["updated"]), place, task


def _found_row(match: Match) -> tuple[str, ...]:
    name, place = shorten(match.name or "", _LONGEST_NAME), _place(match.cwd, match.branch)
    when = "live" if match.is_live else age_in_days(match.time)
    return match.kind, name, when, place, match.title or match.conversation_id


def _place(cwd: str | None, branch: str | None) -> str:
    folder = shorten(one_line(directory(cwd)), _LONGEST_DIRECTORY, keep_end=True)
    return f"{folder}@{shorten(one_line(branch), _LONGEST_BRANCH)}" if branch else folder
