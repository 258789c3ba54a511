"""The sidecar's periodic checks, for what no alarm tells of."""

from __future__ import annotations

import asyncio
import contextlib
import time
from collections.abc import Callable

from tmux_agents.watcher.loop import Watcher

_SWEEP = 20.0
_POLL = 1.0


async def make_rounds(
    watcher: Watcher, each_round: Callable[[], None], each_sweep: Callable[[], None]
) -> None:
    """A round every second while anything cannot be watched, and else only with each sweep."""
    swept = time.monotonic()
    while True:
        if watcher.is_blind:
            await asyncio.sleep(_POLL)
        else:
            with contextlib.suppress(asyncio.TimeoutError):
                left = swept + _SWEEP - time.monotonic()
                await asyncio.wait_for(watcher.schedule.blinded.wait(), left)
                await asyncio.sleep(_POLL)
        watcher.schedule.blinded.clear()
        watcher.poll()
        each_round()
        if time.monotonic() - swept >= _SWEEP - _POLL:
            swept = time.monotonic()
            watcher.sweep()
            each_sweep()
