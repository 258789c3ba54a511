"""Detects that the system clock has been set back, and gives one that nobody can set."""

from __future__ import annotations

import time

# A smaller step does no lasting harm, and some virtual machines take one every minute.
_STEP = 10.0


def uptime() -> float:
    """Unlike `time.monotonic`, this goes on while the machine sleeps, on Linux and on macOS."""
    return time.clock_gettime(getattr(time, "CLOCK_BOOTTIME", time.CLOCK_MONOTONIC))


class Clock:
    def __init__(self) -> None:
        self._offset = time.time() - time.monotonic()

    def set_back_by(self) -> float:
        """Return how many seconds the clock was set back since the last call, or 0."""
        before, self._offset = self._offset, time.time() - time.monotonic()
        return step if (step := before - self._offset) > _STEP else 0.0
