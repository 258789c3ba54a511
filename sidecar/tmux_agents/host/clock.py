"""Noticing that the clock has been set back."""

from __future__ import annotations

import time

# A smaller step passes by itself, and some virtual machines take one every minute.
_STEP = 10.0


class Clock:
    def __init__(self) -> None:
        self._ahead = time.time() - time.monotonic()

    def set_back_by(self) -> float:
        """The seconds since the last call, or 0."""
        before, self._ahead = self._ahead, time.time() - time.monotonic()
        return step if (step := before - self._ahead) > _STEP else 0.0
