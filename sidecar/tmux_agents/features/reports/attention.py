"""Raising and lowering the attention flag of a pane or a session, which is given by its id."""

from __future__ import annotations

import asyncio

from tmux_agents.core.tmux_options import ATTENTION, SESSION_ATTENTION, assign
from tmux_agents.watcher.watcher import Watcher


async def raise_flag(watcher: Watcher, holder: str) -> None:
    name = ATTENTION if holder[0] == "%" else SESSION_ATTENTION
    await asyncio.to_thread(watcher.tmux.batch, [assign(holder, name, "1")])
    await watcher.observe(rescan=True)


async def lower_flag(watcher: Watcher, holder: str) -> None:
    watcher.reports.lower_flag(holder)
    await watcher.observe()
