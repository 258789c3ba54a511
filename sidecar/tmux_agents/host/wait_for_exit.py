"""Waits for the plugin's processes to exit after their tmux server has gone."""

from __future__ import annotations

import time

import psutil


def wait_until_unused(tmux_socket: str, timeout: float) -> None:
    """Wait until no process has this socket on its command line.

    Sidecars and supervisors have it there even before they hold any lock.
    """
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline and any(
        tmux_socket in (process.info["cmdline"] or ())
        for process in psutil.process_iter(["cmdline"])
    ):
        time.sleep(0.05)
