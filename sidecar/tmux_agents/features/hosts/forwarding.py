"""Passes a request about one agent on to its host, without what only makes sense here."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping
from typing import Any

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.errors import Failure
from tmux_agents.core.host_names import host_of, on_host, without_host
from tmux_agents.core.protocol import Answer, UnparsedRequest
from tmux_agents.core.states import State
from tmux_agents.features.hosts.host import Host
from tmux_agents.watcher.host_agents import HostAgents

# These change nothing. Any other request is refused by a host that gets it late.
READS = frozenset(
    {
        *("read", "explain", "dialog", "details", "screen", "follow_screen", "choices", "wait"),
        *("locate_diff", "host_diff", "host_usage", "checkouts", "worktree_stays"),
        *("outbox", "agent_outbox", "message_text"),
    }
)
ACTS = frozenset(
    {
        *("answer", "type", "interrupt", "stop", "retry", "release", "rename", "attention"),
        *("fork", "resume", "worktree_merge", "worktree_discard", "worktree_undo"),
    }
)
# The arguments that can name an agent, a branch or a message, in the order in which they count.
SUBJECTS = ("target", "id", "agent", "branch")
# The caller's panes, programs, accounts and git identity belong to this machine.
_LOCAL = ("here", "path", "variables", "git_variables", "pane", "own_pane", "client", "go")


async def forward(host: Host, request: UnparsedRequest, **more: object) -> Answer:
    """`more` adds arguments, which are passed as they are."""
    given = request.arguments
    if given.get("split"):
        raise Failure(
            "usage", f"--split opens a pane beside this one, so it cannot go to {host.name}"
        )
    arguments = {key: value for key, value in given.items() if key not in _LOCAL}
    for key in (*SUBJECTS, "to", "name"):
        if isinstance(value := given.get(key), str) and host_of(value) == host.name:
            arguments[key] = without_host(value)
    for key in ("deadline", "asked_at"):
        if isinstance(moment := given.get(key), int | float):
            arguments[key] = host.clock.time_there(moment)
    subject = without_host(subject_of(given) or "")
    agent = _agent_meant(host, subject)
    # A branch is looked for in the repository of this directory.
    arguments["here"] = agent and (agent.repository or agent.cwd)
    is_by_name = agent and agent.worktree and agent.worktree.branch != subject
    if request.op == "worktree_undo" and agent and is_by_name:
        arguments["agent"] = without_host(agent.id)
    answer = await host.ask(
        request.op,
        {**arguments, **more},
        acts=request.op not in READS,
        on_item=request.peer.stream,
        request_id=request.peer.request_id,
    )
    if request.op == "interrupt":
        host.outbox.mark_withdrawn_told(answer["agent"]["id"])
    return {**answer, "host": host.name}


async def spawn(host: Host, request: UnparsedRequest) -> Answer:
    """Start in the host's counterpart of the directory that the caller means."""
    here, cwd = str(request.arguments.get("here") or "/"), request.arguments.get("cwd")
    wanted = os.path.normpath(os.path.join(here, str(cwd or "")))
    # The caller's shell has turned `~` into this machine's home folder.
    in_home = os.path.relpath(wanted, os.path.expanduser("~"))
    counterpart = [] if in_home.split(os.sep)[0] == ".." else [os.path.normpath(f"~/{in_home}")]
    candidates = [*counterpart, wanted]
    found = await host.ask("find_directory", {"candidates": candidates})
    path, warnings = found["path"], []
    if path is None and cwd:
        raise Failure("usage", f"{host.name} has no directory {' or '.join(candidates)}")
    if path is None:
        path = (await host.ask("find_directory", {"candidates": ["~", "/"]}))["path"]
    asked = UnparsedRequest("spawn", request.arguments, request.peer)
    answer = await forward(host, asked, here=path, cwd=cwd and path)
    if found["path"] is None and any(each["cwd"] == path for each in _started(answer)):
        warnings.append(f"{host.name} has no {candidates[0]}, so it is in {path}; --cwd chooses")
    return {**answer, "warnings": [*answer["warnings"], *warnings]}


async def find_live(host: Host, agents: HostAgents, target: str) -> AgentInfo:
    """Find an agent as it was last heard of, so that this works while its host is down."""
    info = agents.find(target)
    if info is None or info.state is State.EXITED:
        # The host looks afresh, and also knows its panes' ids. Its event precedes its answer.
        try:
            found = await host.ask("find", {"target": without_host(target)})
        except Failure as failure:
            if failure.code == "host_down" and info:
                raise Failure("not_found", f"no live agent is {target!r}; it has exited") from None
            raise
        info = agents.find(found["agent"]["id"])
    if info is None:
        raise Failure("not_found", f"no live agent is {target!r}")
    return info


def subject_of(arguments: Mapping[str, Any]) -> str | None:
    return next((each for each in map(arguments.get, SUBJECTS) if isinstance(each, str)), None)


def time_left(deadline: object) -> float | None:
    return deadline - time.time() if isinstance(deadline, int | float) else None


def _started(answer: Answer) -> list[Answer]:
    return list(answer.get("agents") or [answer["agent"]])


def _agent_meant(host: Host, subject: str) -> AgentInfo | None:
    """Find the agent of this name or id, or else one that works on this branch or last did."""
    known, wanted = host.mirror.known, on_host(host.name, subject).casefold()
    if named := next((each for each in known if wanted in (each.id, each.name.casefold())), None):
        return named
    on_branch = {
        e.repository: e for e in reversed(known) if e.worktree and e.worktree.branch == subject
    }
    if len(on_branch) > 1:
        which = ", or ".join(f"{each.id} for {each.place}" for each in on_branch.values())
        raise Failure("usage", f"several repositories on {host.name} have that branch; say {which}")
    return next(iter(on_branch.values()), None)
