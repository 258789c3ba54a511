"""Ends the supervisors, which are the `sh` loops that keep a server's sidecar running."""

from __future__ import annotations

import signal
import time

from tmux_agents.host.processes import Process, ProcessTable
from tmux_agents.host.signals import send_signal


def end_supervisors(table: ProcessTable, tmux_socket: str) -> list[Process]:
    """Kill the server's supervisors, and return their children.

    A child is a sidecar, a sidecar that is still starting, or a pause between starts.
    """
    started: list[Process] = []
    for process in filter(None, map(table.get, table.pids())):
        match table.argv(process.pid):
            case ["/bin/sh", script, _, socket, *_] if (
                script.endswith("/scripts/supervise") and socket == tmux_socket
            ):
                try:
                    # Stopped, it starts nothing more while its children are listed.
                    send_signal(table, process.pid, process.born, signal.SIGSTOP)
                except PermissionError:
                    continue
                started += filter(None, map(table.get, table.children(process.pid)))
                while send_signal(table, process.pid, process.born, signal.SIGKILL):
                    time.sleep(0.01)
    return started
