"""Waiting for the plugin's processes to notice that their server has gone."""

from __future__ import annotations

import time

import psutil


def wait_until_unused(tmux_socket: str, timeout: float) -> None:
    """Sidecars and supervisors name their server's socket, also before they hold any lock."""
    deadline = time.monotonic() + timeout
    while time.monotonic() < deadline and any(
        tmux_socket in (process.info["cmdline"] or ())
        for process in psutil.process_iter(["cmdline"])
    ):
        time.sleep(0.05)
