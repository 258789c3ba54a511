"""Check the link to each of the other hosts."""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

from tmux_agents.agents.config import Config
from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.errors import Failure
from tmux_agents.core.text import counted
from tmux_agents.ui.doctor.findings import Finding, Level

# These may well pass by themselves, as when a laptop is away from its network.
_PASSING = ("connecting", "lost", "unreachable")


def check_hosts(config: Config, sidecar: SidecarClient) -> Iterator[Finding]:
    answer = None
    # A sidecar that is down, or is from an earlier release, has a finding of its own.
    with contextlib.suppress(Failure):
        answer = sidecar.ask_if_running("hosts") if config.hosts else None
    for host in answer["hosts"] if answer else ():
        name, problem = host["name"], host["problem"]
        if problem is None:
            agents = counted(host["agents"], "agent")
            yield Finding(
                "host", Level.OK, f"{name} is up, with version {host['version']} and {agents}"
            )
        elif problem == "same_server":
            yield Finding("host", Level.OK, f"{name} is left out: {host['error']}")
        else:
            cause, _, remedy = host["error"].partition("; ")
            level = Level.WARNING if problem in _PASSING else Level.PROBLEM
            remedy = remedy or "see to that machine and the network; the link comes back by itself"
            yield Finding("host", level, f"{name} is down: {cause}", remedy)
