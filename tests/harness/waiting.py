"""Waiting for a condition, with a deadline."""

import os
import time
from collections.abc import Callable
from typing import TypeVar

T = TypeVar("T")
# In the lab several real agents share the cores, and one alone can use them all for seconds.
PATIENCE = 3 if "LAB_DIR" in os.environ else 1


def wait_for(
    condition: Callable[[], T | None],
    timeout: float = 10,
    explain: Callable[[], object] | None = None,
) -> T:
    """Return the condition's first truthy value. A failure shows its last, and `explain()`."""
    __tracebackhide__ = True
    timeout *= PATIENCE
    deadline = time.monotonic() + timeout
    pause = 0.01
    while not (value := condition()):
        if time.monotonic() > deadline:
            detail = f"\n{explain()}" if explain else ""
            raise AssertionError(f"still {value!r} after {timeout} s{detail}")
        time.sleep(pause)
        pause = min(pause * 1.5, 0.1)
    return value
