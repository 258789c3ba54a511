"""Detects what this system supports, and picks a way of reading processes to suit it."""

from __future__ import annotations

import os
import sys

from tmux_agents.host.processes import ProcessTable, ProcTable


def must_poll() -> bool:
    """Return whether to poll: there is no inotify, pidfd or /proc, or the user asked for it."""
    is_linux = sys.platform == "linux" and os.path.exists("/proc/self/stat")
    return os.environ.get("TMUX_AGENTS_POLL") == "1" or not is_linux


def process_table() -> ProcessTable:
    # The `children` file depends on a kernel option.
    if must_poll() or not os.path.exists(f"/proc/self/task/{os.getpid()}/children"):
        from tmux_agents.host.portable_processes import PortableTable

        return PortableTable()
    return ProcTable()
