"""Waits for an awaitable with a time limit."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable


async def within(seconds: float | None, awaited: Awaitable[object]) -> bool:
    """Wait for `awaited`, and return whether it finished in time.

    Before Python 3.12, `asyncio.wait_for` swallows a cancellation that coincides with the end, and
    a loop around it then keeps the process alive for ever.
    """
    task = asyncio.ensure_future(awaited)
    try:
        done, _ = await asyncio.wait([task], timeout=seconds)
    finally:
        task.cancel()
    if done:
        task.result()
    return bool(done)
