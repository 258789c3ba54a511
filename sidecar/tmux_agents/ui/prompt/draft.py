"""Keeps the prompt's unsent text in a private file."""

from __future__ import annotations

import contextlib
import os
import subprocess
import tempfile

from tmux_agents.core.errors import Failure
from tmux_agents.core.message import without_controls
from tmux_agents.host.paths import make_private


class Draft:
    def __init__(self, folder: str) -> None:
        make_private(folder)
        self._path = os.path.join(folder, "draft.md")
        self.text = self._read()

    def keep(self, text: str) -> None:
        """Save the text only if it changed, so as not to overwrite another client's draft."""
        if text != self.text:
            self._write(text)

    def edit(self, text: str) -> str:
        """Open the draft file itself in the user's editor, so that saves outlast a killed popup."""
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        self._write(text)
        if subprocess.call(["/bin/sh", "-c", f'{editor} "$1"', "sh", self._path]):
            self._write(text)
            raise Failure("config", f"{editor} failed; check VISUAL and EDITOR")
        self._write(self._read().removesuffix("\n"))
        return self.text

    def _read(self) -> str:
        with (
            contextlib.suppress(FileNotFoundError),
            open(self._path, encoding="utf-8", errors="replace") as file,
        ):
            return without_controls(file.read())
        return ""

    def _write(self, text: str) -> None:
        try:
            handle, fresh = tempfile.mkstemp(dir=os.path.dirname(self._path), prefix="draft-")
            with open(handle, "w", encoding="utf-8", errors="replace") as file:
                file.write(text)
            os.replace(fresh, self._path)
        except OSError as error:
            cause = f"cannot keep the text in {self._path}: {error.strerror}"
            raise Failure("internal", cause) from error
        self.text = text
