"""Finding the agents among a pane's processes."""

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
_MOST = 200


@dataclass(frozen=True)
class FoundAgent:
    profile: Profile
    process: Process
    invocation: Invocation
    # The pid of the script that started it, or its own.
    launcher: int
    # For an agent that runs elsewhere, the way there. `process` is then the local end of that.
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
    """The topmost agents under a pane's process. What an agent starts is its own business."""
    profiles = list(profiles)
    waiting = [pane_pid]
    for seen, pid in enumerate(waiting):
        if seen >= _MOST:
            return
        called = invocation(table.argv(pid))
        found = _recognise(table, profiles, pid, called)
        if found is None:
            # What a container runs has other files than ours, even where its processes show.
            waiting += [] if gateway_of(called) else table.children(pid)
        elif not found.invocation.is_headless(found.profile.process):
            yield _behind_launcher(table, found)


def find_gateway(table: ProcessTable, pane_pid: int) -> Gateway | None:
    """The topmost one that has the keys."""
    waiting = [pane_pid]
    for pid in itertools.islice(waiting, _MOST):
        called = invocation(table.argv(pid))
        name = gateway_of(called)
        if not (called and name):
            waiting += table.children(pid)
        elif (process := table.get(pid)) and process.group == process.foreground:
            return Gateway(name, process, called.arguments)
    return None


def job_as_gateway(table: ProcessTable, pane_pid: int) -> Gateway | None:
    """The foreground job, where the user says that it leads to an agent. Never a shell."""
    top = table.get(pane_pid)
    job = table.get(top.foreground) if top and top.foreground else None
    called = invocation(table.argv(job.pid)) if job else None
    if job is None or called is None or is_shell(table, job.pid):
        return None
    return Gateway(one_line(os.path.basename(called.path)), job, called.arguments)


def behind(gateway: Gateway, profile: Profile) -> FoundAgent:
    """Of its launch line, only a flag that skips permissions is told from the gateway's own."""
    skip = profile.launch.skip
    words = {word.strip("'\"") for word in " ".join(gateway.arguments).split()}
    called = Invocation(gateway.name, skip if words.issuperset(skip) else (), interpreted=False)
    process = gateway.process
    return FoundAgent(_from_afar(profile), process, called, process.pid, gateway.name)


def rebound(found: FoundAgent, process: Process, profile: Profile) -> FoundAgent:
    """The same remote agent, under a profile that the user may have changed."""
    afar = _from_afar(profile)
    same = afar == found.profile
    return replace(found, process=process, profile=found.profile if same else afar)


def _from_afar(profile: Profile) -> Profile:
    """No file here is its own. Its screen lags, so the submit key waits until the paste shows."""
    send = replace(profile.send, at_once=False, queue=profile.send.queue and "screen")
    return replace(profile, adapter=None, send=send)


def _behind_launcher(table: ProcessTable, found: FoundAgent) -> FoundAgent:
    """A script and the program of the same kind that it starts are one agent: the program."""
    waiting = table.children(found.process.pid) if found.invocation.interpreted else []
    for pid in waiting[:_MOST]:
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
