"""Keeps the prompt's unsent text in a private file."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
from collections.abc import Sequence

from tmux_agents.core.errors import Failure
from tmux_agents.core.message import without_controls
from tmux_agents.host.paths import make_private
from tmux_agents.host.private_files import replace_private
from tmux_agents.ui.prompt.chain import Chain


class Draft:
    def __init__(self, folder: str) -> None:
        make_private(folder)
        self._path = os.path.join(folder, "draft.md")
        self._recipients_path = os.path.join(folder, "draft-recipients.txt")
        self._chain_path = os.path.join(folder, "draft-after.json")
        self.text = _read(self._path)
        # The names of the agents that the text was written for.
        self.recipients = _read(self._recipients_path).splitlines()
        # Without this, a kept text that was to wait for other agents would go at once.
        self.chain = _read_chain(self._chain_path) if self.text else Chain()
        self._was_written = False

    def keep(self, text: str, recipients: Sequence[str], chain: Chain) -> None:
        """Save the text only if it changed, so as not to overwrite another client's draft."""
        chain = chain if text else Chain()
        if text != self.text or chain != self.chain:
            self._write(text)
            if chain != _read_chain(self._chain_path):
                _replace(self._chain_path, json.dumps(vars(chain)))
            self.chain = chain
        names = list(recipients) if text else []
        if self._was_written and names != self.recipients:
            _replace(self._recipients_path, "\n".join(names))
            self.recipients = names

    def edit(self, text: str) -> str:
        """Open the draft file itself in the user's editor, so that saves outlast a killed popup."""
        editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        self._write(text)
        if subprocess.call(["/bin/sh", "-c", f'{editor} "$1"', "sh", self._path]):
            self._write(text)
            raise Failure("config", f"{editor} failed; check VISUAL and EDITOR")
        self._write(_read(self._path).removesuffix("\n"))
        return self.text

    def _write(self, text: str) -> None:
        _replace(self._path, text)
        self.text, self._was_written = text, True


def _read(path: str) -> str:
    with (
        contextlib.suppress(FileNotFoundError),
        open(path, encoding="utf-8", errors="replace") as file,
    ):
        return without_controls(file.read())
    return ""


def _read_chain(path: str) -> Chain:
    with contextlib.suppress(ValueError, TypeError, KeyError):
        kept = json.loads(_read(path))
        return Chain(dict(kept["after"]), bool(kept["with_reply"]))
    return Chain()


def _replace(path: str, text: str) -> None:
    try:
        replace_private(path, text)
    except OSError as error:
        raise Failure("internal", f"cannot keep the text in {path}: {error.strerror}") from error
