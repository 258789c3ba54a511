"""The sidecar's log. Importing `RotatingFileHandler` for it would take half a megabyte."""

from __future__ import annotations

import logging
import os
from io import TextIOWrapper

from tmux_agents.host.private_files import touch_private

_LOG_BYTES = 512 << 10


class LogFile(logging.FileHandler):
    """Writes a private file, and keeps one older file beside it."""

    def __init__(self, path: str) -> None:
        # It is opened at each line until that works, since the disk may be full or read-only.
        super().__init__(path, encoding="utf-8", delay=True, errors="replace")

    def emit(self, record: logging.LogRecord) -> None:
        try:
            if self.stream and self.stream.tell() >= _LOG_BYTES:
                full, self.stream = self.stream, None
                full.close()
                os.replace(self.baseFilename, f"{self.baseFilename}.1")
            super().emit(record)
        except OSError:
            self.handleError(record)

    def _open(self) -> TextIOWrapper:
        touch_private(self.baseFilename)
        return super()._open()
