"""Ending an agent by signal: only the process that was identified, and what it started."""

from __future__ import annotations

import asyncio
import signal

from tmux_agents.core.action_rules import StopRules
from tmux_agents.core.errors import Failure
from tmux_agents.features.stop.keystrokes import NEXT_KEY
from tmux_agents.host.processes import Process, ProcessTable, lineage
from tmux_agents.host.shells import is_shell
from tmux_agents.host.signals import send_signal
from tmux_agents.host.terminal import restore_modes
from tmux_agents.watcher.guarded_input import until
from tmux_agents.watcher.live_agent import LiveAgent
from tmux_agents.watcher.watcher import Watcher

# Codex takes 5 s to exit when it is offline.
EXIT = 8.0


async def terminate(watcher: Watcher, agent: LiveAgent, rules: StopRules) -> list[str]:
    was_shown = agent.in_foreground
    _signal(watcher.table, agent.process, signal.SIGTERM)
    wake(watcher.table, agent)
    await until(watcher, agent, lambda: False, EXIT if was_shown else NEXT_KEY)
    # In the background, the kernel stops it again when it tidies the terminal on its way out.
    is_stuck = not agent.gone and agent.process.stopped
    if is_stuck:
        await kill(watcher, agent, rules)
    else:
        await _tidy_up(watcher, agent, was_shown=was_shown)
    return ["it was suspended and could not finish exiting, so it was killed"] if is_stuck else []


async def _tidy_up(watcher: Watcher, agent: LiveAgent, *, was_shown: bool) -> None:
    """Restore the terminal's modes, since the agent may draw until its last moment."""
    if agent.gone and (was_shown or _shell_has_keys(watcher.table, agent)):
        await asyncio.to_thread(restore_modes, watcher.tmux, agent.pane, before_exit=False)


def _shell_has_keys(table: ProcessTable, agent: LiveAgent) -> bool:
    top = table.get(agent.pane.pid)
    return bool(top and top.foreground and is_shell(table, top.foreground))


async def kill(watcher: Watcher, agent: LiveAgent, rules: StopRules) -> None:
    table = watcher.table
    check_identity(table, agent.process)
    was_shown = agent.in_foreground and not agent.gone
    if was_shown:
        await asyncio.to_thread(restore_modes, watcher.tmux, agent.pane, before_exit=True)
    # Children outlive their parent, and are then no longer known as its own.
    for process in _family(table, agent.process, rules.spare):
        send_signal(table, process.pid, process.born, signal.SIGKILL)
    wake(table, agent)
    await until(watcher, agent, lambda: False, NEXT_KEY)
    await _tidy_up(watcher, agent, was_shown=was_shown)


def _family(table: ProcessTable, root: Process, spare: tuple[str, ...]) -> list[Process]:
    family = [root]
    for parent in family:
        for child in filter(None, map(table.get, table.children(parent.pid))):
            if child.parent == parent.pid and set(spare).isdisjoint(table.argv(child.pid)[1:2]):
                family.append(child)
    return family


def wake(table: ProcessTable, agent: LiveAgent) -> None:
    """Continue its job. A suspended program handles no signal, and its wrappers would stay."""
    for process in (agent.process, *lineage(table, agent.process.parent)):
        if process.stopped and process.group == agent.process.group:
            send_signal(table, process.pid, process.born, signal.SIGCONT)


def _signal(table: ProcessTable, process: Process, number: int) -> None:
    if not send_signal(table, process.pid, process.born, number):
        check_identity(table, process)


def check_identity(table: ProcessTable, process: Process) -> None:
    now = table.get(process.pid)
    if now and now.born != process.born:
        raise Failure(
            "identity_mismatch", f"pid {process.pid} is another process now; none was signalled"
        )
