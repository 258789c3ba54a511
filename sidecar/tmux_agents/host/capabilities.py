"""What this system can do, and the way of reading processes that suits it."""

from __future__ import annotations

import os
import sys

from tmux_agents.host.processes import ProcessTable, ProcTable


def must_poll() -> bool:
    """No inotify, pidfds or /proc here, or the user asks to do without."""
    is_linux = sys.platform == "linux" and os.path.exists("/proc/self/stat")
    return os.environ.get("TMUX_AGENTS_POLL") == "1" or not is_linux


def process_table() -> ProcessTable:
    # The `children` file depends on a kernel option.
    if must_poll() or not os.path.exists(f"/proc/self/task/{os.getpid()}/children"):
        from tmux_agents.host.portable_processes import PortableTable

        return PortableTable()
    return ProcTable()
