"""The sidecar's log. Importing `RotatingFileHandler` for it would take half a megabyte."""

from __future__ import annotations

import logging
import os

from tmux_agents.host.private_files import touch_private

_LOG_BYTES = 512 << 10


class LogFile(logging.Handler):
    """Writes a private file, and keeps one older file beside it."""

    def __init__(self, path: str) -> None:
        super().__init__()
        self._path = path

    def emit(self, record: logging.LogRecord) -> None:
        """Open the file for each line, since the disk may be full or read-only for a while."""
        try:
            if os.path.isfile(self._path) and os.path.getsize(self._path) >= _LOG_BYTES:
                os.replace(self._path, f"{self._path}.1")
            touch_private(self._path)
            with open(self._path, "a", encoding="utf-8", errors="replace") as file:
                print(self.format(record), file=file)
        except Exception:
            self.handleError(record)
