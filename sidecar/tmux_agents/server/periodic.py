"""The sidecar's periodic checks, which catch what the kernel does not announce."""

from __future__ import annotations

import asyncio
import time
from collections.abc import Callable

from tmux_agents.host.timeouts import within
from tmux_agents.watcher.watcher import Watcher

_SWEEP = 20.0
_POLL = 1.0


async def run_periodic_checks(
    watcher: Watcher, each_round: Callable[[], None], each_sweep: Callable[[], None]
) -> None:
    """Poll every second while anything cannot be watched, and otherwise only with each sweep."""
    swept = time.monotonic()
    while True:
        left = swept + _SWEEP - time.monotonic()
        if watcher.is_blind or await within(left, watcher.schedule.blinded.wait()):
            await asyncio.sleep(_POLL)
        watcher.poll()
        each_round()
        if time.monotonic() - swept >= _SWEEP - _POLL:
            swept = time.monotonic()
            watcher.sweep()
            each_sweep()
