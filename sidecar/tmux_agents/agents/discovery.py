"""Finds the agents among a pane's processes."""

from __future__ import annotations

import itertools
import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from tmux_agents.agents.profiles import Profile
from tmux_agents.core.identify import Invocation, invocation
from tmux_agents.core.screens.remote import gateway_of
from tmux_agents.core.text import one_line
from tmux_agents.host.processes import Process, ProcessTable
from tmux_agents.host.shells import is_shell

# A build can run thousands of processes in a pane; agents are near the top.
_MAX_PROCESSES = 200


@dataclass(frozen=True)
class FoundAgent:
    profile: Profile
    process: Process
    invocation: Invocation
    # The pid of the script that started it, or its own.
    launcher: int
    # How a remote agent is reached, such as `ssh`. `process` is then that local program.
    remote: str | None = None

    @property
    def program(self) -> tuple[object, ...]:
        return self.process.pid, self.invocation, self.profile.adapter


@dataclass(frozen=True)
class Gateway:
    """A program such as ssh, through which a pane shows what runs elsewhere."""

    name: str
    process: Process
    arguments: tuple[str, ...] = ()


def find_agents(
    table: ProcessTable, profiles: Iterable[Profile], pane_pid: int
) -> Iterator[FoundAgent]:
    """Yield the topmost agents under a pane's process, ignoring whatever they have started."""
    profiles = list(profiles)
    waiting = [pane_pid]
    for seen, pid in enumerate(waiting):
        if seen >= _MAX_PROCESSES:
            return
        called = invocation(table.argv(pid))
        found = _recognise(table, profiles, pid, called)
        if found is None:
            # Skip a container's processes even if they are visible, as their files are not ours.
            waiting += [] if gateway_of(called) else table.children(pid)
        elif not found.invocation.is_headless(found.profile.process):
            yield _behind_launcher(table, found)


def find_gateway(table: ProcessTable, pane_pid: int) -> Gateway | None:
    """Return the topmost gateway that is in the foreground of the pane."""
    waiting = [pane_pid]
    for pid in itertools.islice(waiting, _MAX_PROCESSES):
        called = invocation(table.argv(pid))
        name = gateway_of(called)
        if not (called and name):
            waiting += table.children(pid)
        elif (process := table.get(pid)) and process.group == process.foreground:
            return Gateway(name, process, called.arguments)
    return None


def job_as_gateway(table: ProcessTable, pane_pid: int) -> Gateway | None:
    """Treat the foreground job as a gateway, on the user's word. A shell is never one."""
    top = table.get(pane_pid)
    job = table.get(top.foreground) if top and top.foreground else None
    called = invocation(table.argv(job.pid)) if job else None
    if job is None or called is None or is_shell(table, job.pid):
        return None
    return Gateway(one_line(os.path.basename(called.path)), job, called.arguments)


def behind(gateway: Gateway, profile: Profile) -> FoundAgent:
    """Describe the remote agent behind a gateway.

    Its flags are mixed with the gateway's, so only one that skips permissions is recognised.
    """
    skip = profile.launch.skip
    words = {word.strip("'\"") for word in " ".join(gateway.arguments).split()}
    called = Invocation(gateway.name, skip if words.issuperset(skip) else (), interpreted=False)
    process = gateway.process
    return FoundAgent(_remote_profile(profile), process, called, process.pid, gateway.name)


def rebound(found: FoundAgent, process: Process, profile: Profile) -> FoundAgent:
    """Return the same remote agent with its current profile, which the user may have changed."""
    afar = _remote_profile(profile)
    same = afar == found.profile
    return replace(found, process=process, profile=found.profile if same else afar)


def _remote_profile(profile: Profile) -> Profile:
    """Adapt a profile for a remote agent, which has no local files to read.

    Its screen lags, so the submit key waits until the paste shows.
    """
    send = replace(profile.send, at_once=False, queue=profile.send.queue and "screen")
    return replace(profile, records=None, send=send)


def _behind_launcher(table: ProcessTable, found: FoundAgent) -> FoundAgent:
    """Return the agent of the same kind that a launcher script has started, or else `found`."""
    waiting = table.children(found.process.pid) if found.invocation.interpreted else []
    for pid in waiting[:_MAX_PROCESSES]:
        inner = _recognise(table, [found.profile], pid, invocation(table.argv(pid)))
        if (
            inner
            and inner.process.group == found.process.group
            and not inner.invocation.is_headless(found.profile.process)
            # A subshell of the script looks like the script.
            and inner.invocation != found.invocation
        ):
            return _behind_launcher(table, replace(inner, launcher=found.launcher))
    return found


def _recognise(
    table: ProcessTable, profiles: Iterable[Profile], pid: int, called: Invocation | None
) -> FoundAgent | None:
    profile = next((p for p in profiles if called and called.is_of(p.process)), None)
    process = table.get(pid) if profile else None
    # Commands that agents and editors run in the background have no terminal.
    if called and profile and process and process.foreground is not None:
        return FoundAgent(profile, process, called, pid)
    return None
