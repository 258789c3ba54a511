"""Check the sidecar, and that it recognises each agent's screen."""

from __future__ import annotations

import contextlib
import os
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from tmux_agents import __version__
from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.client.starting import raise_refusal
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import Source, State
from tmux_agents.host.lock import lock_holder
from tmux_agents.store.salvage import kept_aside
from tmux_agents.ui.doctor.findings import Finding, Level

_PATIENCE = 3.0
_RESTART = "run `tmux-agents sidecar restart`"


@dataclass(frozen=True)
class Running:
    """A live agent, without anything that it or the user wrote."""

    name: str
    kind: str
    pane: str
    state: str
    reason: str | None
    source: str
    version: str | None


@dataclass
class Examination:
    # The PATH on which `spawn` would look for programs.
    path: str
    findings: list[Finding] = field(default_factory=list)
    agents: list[Running] = field(default_factory=list)
    # The `warning` of each live agent that has one, by its pane.
    warnings: dict[str, str] = field(default_factory=dict)
    # For each kind, the latest time at or after which one such agent is known to have ended a turn.
    turns: dict[str, float] = field(default_factory=dict)


def examine(sidecar: SidecarClient, *, is_expected: bool = True) -> Examination:
    """Check the sidecar. `is_expected` is false when tmux is down, so no sidecar can be running."""
    seen = Examination(os.environ.get("PATH", os.defpath))
    seen.findings += map(_set_aside, kept_aside(sidecar.paths.store))
    try:
        status = sidecar.ask_if_running("status", _PATIENCE)
        if status is None:
            if is_expected:
                seen.findings.append(_absent(sidecar))
            return seen
        listed = sidecar.ask_if_running("list", arguments={"all": True}) or {"agents": []}
    except Failure as failure:
        hangs = failure.code == "no_sidecar"
        summary = "the sidecar does not answer" if hangs else str(failure)
        remedy = "run it outside the sandbox" if failure.code == "sandboxed" else _RESTART
        seen.findings.append(Finding("sidecar", Level.PROBLEM, summary, remedy))
        return seen
    # Each host's own `doctor` looks at its agents.
    listed["agents"] = [agent for agent in listed["agents"] if not agent.get("host")]
    seen.agents = [
        Running(**{name: agent.get(name) for name in Running.__annotations__})
        for agent in listed["agents"]
        if agent["state"] != State.EXITED
    ]
    # A remote agent never runs this machine's hooks.
    for agent in (agent for agent in listed["agents"] if not agent.get("remote")):
        seen.turns[agent["kind"]] = max(seen.turns.get(agent["kind"], 0), _turn_after(agent))
    seen.findings += _health(status["pid"], status["version"], polling=status["polling"])
    if status.get("short_of_watches"):
        summary = "inotify's limits are reached, so some badges come up to a second later"
        remedy = "raise fs.inotify.max_user_watches and fs.inotify.max_user_instances"
        seen.findings.append(Finding("sidecar", Level.WARNING, summary, remedy))
    if trouble := status.get("store_trouble"):
        remedy = "make room, make it writable, or end what locks it; messages wait until then"
        seen.findings.append(Finding("store", Level.PROBLEM, trouble, remedy))
    seen.findings += [
        _unrecognised(agent) for agent in seen.agents if _is_unrecognised(sidecar, agent)
    ]
    seen.warnings = {
        agent["pane"]: agent["warning"]
        for agent in listed["agents"]
        if agent["state"] != State.EXITED and agent.get("warning")
    }
    # A sidecar from an earlier release does not know this request.
    with contextlib.suppress(Failure):
        answer = sidecar.ask_if_running("search_path", arguments={"path": seen.path})
        seen.path = answer["path"] if answer else seen.path
    return seen


def _turn_after(agent: Mapping[str, Any]) -> float:
    if agent["state"] == State.COMPLETE and agent["source"] != Source.REPORT:
        return float(agent["since"])
    return float(agent["started"]) if agent["tokens"]["total"] else 0


def _absent(sidecar: SidecarClient) -> Finding:
    summary = "the sidecar is not running"
    if holder := lock_holder(sidecar.paths):
        summary = f"the sidecar, pid {holder[0]}, does not answer"
    try:
        raise_refusal(sidecar.paths)
    except Failure as refusal:
        summary = f"the sidecar cannot run: {refusal}"
    remedy = f"{_RESTART}; if that fails, see {sidecar.paths.log}"
    return Finding("sidecar", Level.PROBLEM, summary, remedy)


def _set_aside(path: str) -> Finding:
    summary = f"a damaged store was set aside as {path}; what could be read of it was kept"
    remedy = "check that `tmux-agents outbox` lacks no message of yours, then delete that file"
    return Finding("store", Level.WARNING, summary, remedy)


def _health(pid: int, version: str, *, polling: bool) -> Iterator[Finding]:
    if version != __version__:
        summary = f"the sidecar is version {version}, and this command {__version__}"
        yield Finding("sidecar", Level.WARNING, summary, _RESTART)
    subject, is_mac = f"the sidecar, pid {pid},", sys.platform == "darwin"
    if not polling:
        yield Finding("sidecar", Level.OK, f"{subject} is event-driven")
    elif is_mac:
        yield Finding("sidecar", Level.OK, f"{subject} polls twice a second, as is normal on macOS")
    else:
        summary = f"{subject} polls twice a second, so badges come about half a second later"
        remedy = "unset TMUX_AGENTS_POLL, or raise fs.inotify.max_user_instances; then " + _RESTART
        yield Finding("sidecar", Level.WARNING, summary, remedy)


def _is_unrecognised(sidecar: SidecarClient, agent: Running) -> bool:
    """Return whether no rule recognises the agent's screen.

    The state does not show this. An agent with a pager open is `unknown` too, and an agent's
    record can supply a state when its screen does not.
    """
    if agent.state in (State.STARTING, State.PAUSED):
        return False
    try:
        answer = sidecar.ask_if_running("explain", _PATIENCE, {"target": agent.pane})
    except Failure:
        return False
    if answer is None or not answer["evidence"]["foreground"]:
        return False
    reading = answer["evidence"]["reading"]
    return bool(reading) and reading["rule"] in (None, "pattern-timeout")


def _unrecognised(agent: Running) -> Finding:
    summary = f"no rule recognises the screen of {agent.name} in {agent.pane}, so messages wait"
    remedy = (
        f"close any view that is open there; else update the plugin, or add a rule to "
        f"agents/{agent.kind}.toml with the help of `tmux-agents record {agent.kind}`"
    )
    return Finding("screen", Level.PROBLEM, summary, remedy)
