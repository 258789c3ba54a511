"""Shows on stderr how far a long scan has come."""

from __future__ import annotations

import sys
import time

# A scan that ends sooner than this shows nothing.
_LONG, _PAUSE = 0.3, 0.1
PROGRESS_PREFIX = "Reading the agents' records: "


class ScanProgress:
    def __init__(self, *, is_wanted: bool) -> None:
        """On a terminal the line is redrawn. Elsewhere each step is a line, if that `is_wanted`."""
        self._is_terminal = sys.stderr.isatty()
        self._is_wanted = is_wanted or self._is_terminal
        self._next_at, self._has_shown = time.monotonic() + _LONG, False

    def show(self, done: int, total: int) -> None:
        if self._is_wanted and total and time.monotonic() >= self._next_at:
            self._next_at, self._has_shown = time.monotonic() + _PAUSE, True
            line = f"{PROGRESS_PREFIX}{100 * done // total}% of {total / 1e6:,.0f} MB"
            self._write(f"\r{line}\033[K" if self._is_terminal else f"{line}\n")

    def close(self) -> None:
        if self._has_shown and self._is_terminal:
            self._write("\r\033[K")

    def _write(self, text: str) -> None:
        print(text, end="", file=sys.stderr, flush=True)
