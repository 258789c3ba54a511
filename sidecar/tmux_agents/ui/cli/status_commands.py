"""The commands that show and set states."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line
from tmux_agents.ui.call import Call, own_pane, print_json
from tmux_agents.ui.tables import (
    NO_AGENTS,
    NOBODY_NEEDS_YOU,
    about,
    age,
    directory,
    remote_label,
    state_of,
    table,
    tokens_of,
    whereabouts,
)


def list_agents(call: Call) -> int:
    answer = call.sidecar.ask("list", call.arguments)
    if "sessions" in answer:
        rows = [
            (
                session["name"],
                (session["state"] or "-") + (" !" if session["attention"] else ""),
                age(session["since"]),
                ", ".join(about(a) for a in answer["agents"] if _is_member(a, session)),
            )
            for session in answer["sessions"]
        ]
        return call.show(answer, table(("SESSION", "STATE", "FOR", "AGENTS"), rows, ["AGENTS"]))
    head = ("NAME", "STATE", "FOR", "PANE", "TOKENS", "DIRECTORY", "BRANCH", "TASK")
    cells = [
        (
            a["name"],
            state_of(a),
            age(a["since"]),
            a["pane"],
            tokens_of(a),
            directory(a["cwd"]) or remote_label(a),
            a["branch"],
            ": ".join(filter(None, (a.get("detail"), a["task"]))),
        )
        for a in answer["agents"]
    ]
    call.warn(sorted({agent["warning"] for agent in answer["agents"] if agent["warning"]}))
    return call.show(answer, table(head, cells, head[-3:]) if cells else NO_AGENTS)


def watch(call: Call) -> int:
    """Print events until the tmux server ends, continuing across restarts of the sidecar."""
    call.sidecar.ask("status")
    try:
        call.sidecar.ask("watch", timeout=None, on_item=print_json)
    except Failure as failure:
        if failure.code != "no_server":
            raise
    return 0


def go_to_next(call: Call) -> int:
    answer = call.sidecar.ask("next")
    return call.show(answer, "" if answer["pane"] else NOBODY_NEEDS_YOU)


def rename(call: Call) -> int:
    answer = call.sidecar.ask("rename", call.arguments)
    return call.show(answer, f"Renamed to {about(answer['agent'])}")


def adopt(call: Call) -> int:
    answer = call.sidecar.ask("adopt", call.arguments)
    return call.show(answer, f"Adopted {about(answer['agent'])}")


def report(call: Call) -> int:
    return call.show(call.sidecar.ask("report", {**call.arguments, "own_pane": own_pane(call)}))


def attention(call: Call) -> int:
    return call.show(call.sidecar.ask("attention", {**call.arguments, "own_pane": own_pane(call)}))


def explain(call: Call) -> int:
    answer = call.sidecar.ask("explain", call.arguments)
    agent, evidence = answer["agent"], answer["evidence"]
    process = "stopped" if evidence["suspended"] else "running"
    who = remote_label(agent) or (f"pid {agent['pid']}" if agent["pid"] else "one")
    facts = {
        "why": answer["why"],
        "source": agent["source"],
        "process": f"{who} {whereabouts(agent)}, {process}",
        "screen": _fields(evidence["reading"], "state", "reason", "rule", "composer", "ready"),
        "status file": _fields(evidence["status"], "state", "reason"),
        "last turn": _fields(evidence["turn"], "ending", "reason") or (evidence["turn"] and "open"),
        "report": _fields(evidence["report"], "state"),
        "files": ", ".join(evidence["files"]),
    }
    lines = [f"{about(agent)} is {state_of(agent)}, for {age(agent['since'])}"]
    lines += [f"  {name:<12} {one_line(text or 'none')}" for name, text in facts.items()]
    return call.show(answer, "\n".join(lines))


def _is_member(agent: Mapping[str, Any], session: Mapping[str, Any]) -> bool:
    return agent["state"] != "exited" and agent["name"] in session["agents"]


def _fields(values: Mapping[str, Any] | None, *names: str) -> str:
    return ", ".join(f"{n} {values[n]}" for n in names if values and values[n] is not None)
