"""The texts of messages that an agent is told to read from a file."""

from __future__ import annotations

import contextlib
import os

from tmux_agents.host.private_files import write_private


class MessageFiles:
    def __init__(self, state_folder: str) -> None:
        self._folder = os.path.join(state_folder, "messages")

    def write(self, message_id: str, text: str) -> str:
        os.makedirs(self._folder, mode=0o700, exist_ok=True)
        # An edit writes the file again, and must never leave a part of the text in it.
        path = self._path(message_id)
        try:
            write_private(f"{path}.new", f"{text}\n")
            os.replace(f"{path}.new", path)
        finally:
            with contextlib.suppress(OSError):
                os.unlink(f"{path}.new")
        return path

    def remove(self, message_id: str) -> None:
        with contextlib.suppress(OSError):
            os.unlink(self._path(message_id))

    def _path(self, message_id: str) -> str:
        return os.path.join(self._folder, f"{message_id}.md")
