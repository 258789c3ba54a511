"""Finds the pane that an agent runs in, and reads it. Nothing here changes a pane."""

from __future__ import annotations

import asyncio
import itertools
import os
from collections.abc import Iterable
from dataclasses import dataclass

from tmux_agents.agents.discovery import find_agents
from tmux_agents.agents.profiles import Profile
from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import Pane
from tmux_agents.host.capabilities import process_table
from tmux_agents.host.processes import ProcessTable
from tmux_agents.host.shells import is_shell
from tmux_agents.host.tmux import Tmux
from tmux_agents.host.tmux_snapshot import take_snapshot
from tmux_agents.ui.record.steps import Step
from tmux_agents.ui.record.verdict import Shot

# An agent is near the top of its pane's processes. Those below it are its tools.
_MOST_COMMANDS, _MOST_PROCESSES = 4, 200


@dataclass(frozen=True)
class Candidate:
    pane: Pane
    # The kinds of agent that are recognised in it.
    kinds: frozenset[str]
    # The command lines of its foreground job. There are none at a shell's prompt.
    commands: list[list[str]]
    # The name of the directory of the pane's first process.
    folder: str = ""


def list_candidates(tmux: Tmux, profiles: Iterable[Profile]) -> dict[str, Candidate]:
    panes = [pane for pane in take_snapshot(tmux, layout=True).panes.values() if not pane.dead]
    table, profiles = process_table(), list(profiles)
    asyncio.run(table.read_foregrounds([pane.pid for pane in panes], afresh=True))
    return {
        pane.id: Candidate(
            pane,
            frozenset(found.profile.kind for found in find_agents(table, profiles, pane.pid)),
            _foreground_commands(table, pane.pid),
            os.path.basename(table.cwd(pane.pid) or ""),
        )
        for pane in panes
    }


def capture(tmux: Tmux, pane: str, step: Step) -> Shot:
    found = take_snapshot(tmux, [pane]).captures.get(pane)
    if found is None:
        raise Failure("not_found", f"pane {pane} has closed")
    columns, rows = map(int, found.size.split("x"))
    return Shot(step, found.view, columns, rows)


def _foreground_commands(table: ProcessTable, pane_pid: int) -> list[list[str]]:
    waiting, commands = [pane_pid], []
    for pid in itertools.islice(waiting, _MOST_PROCESSES):
        process, argv = table.get(pid), table.argv(pid)
        if process and process.group == process.foreground and not is_shell(table, pid):
            commands += [argv] if argv and argv not in commands else []
        waiting += table.children(pid)
    return commands[:_MOST_COMMANDS]
