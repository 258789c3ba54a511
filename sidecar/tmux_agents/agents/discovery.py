"""Finding the agents among a pane's processes."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace

from tmux_agents.agents.profiles import Profile
from tmux_agents.core.identify import Invocation, invocation
from tmux_agents.host.processes import Process, ProcessTable

# A build can run thousands of processes in a pane; agents are near the top.
_MOST = 200


@dataclass(frozen=True)
class Found:
    profile: Profile
    process: Process
    invocation: Invocation
    # The pid of the script that started it, or its own.
    launcher: int

    @property
    def program(self) -> tuple[object, ...]:
        return self.process.pid, self.invocation, self.profile.adapter


def find_agents(table: ProcessTable, profiles: Iterable[Profile], pane_pid: int) -> Iterator[Found]:
    """The topmost agents under a pane's process. What an agent starts is its own business."""
    profiles = list(profiles)
    waiting = [pane_pid]
    for seen, pid in enumerate(waiting):
        if seen >= _MOST:
            return
        found = _recognise(table, profiles, pid)
        if found is None:
            waiting += table.children(pid)
        elif not found.invocation.is_headless(found.profile.process):
            yield _behind_launcher(table, found)


def _behind_launcher(table: ProcessTable, found: Found) -> Found:
    """A script and the program of the same kind that it starts are one agent: the program."""
    waiting = table.children(found.process.pid) if found.invocation.interpreted else []
    for pid in waiting[:_MOST]:
        inner = _recognise(table, [found.profile], pid)
        if (
            inner
            and inner.process.group == found.process.group
            and not inner.invocation.is_headless(found.profile.process)
            # A subshell of the script looks like the script.
            and inner.invocation != found.invocation
        ):
            return _behind_launcher(table, replace(inner, launcher=found.launcher))
    return found


def _recognise(table: ProcessTable, profiles: Iterable[Profile], pid: int) -> Found | None:
    called = invocation(table.argv(pid))
    profile = next((p for p in profiles if called and called.is_of(p.process)), None)
    process = table.get(pid) if profile else None
    # Commands that agents and editors run in the background have no terminal.
    if called and profile and process and process.foreground is not None:
        return Found(profile, process, called, pid)
    return None
