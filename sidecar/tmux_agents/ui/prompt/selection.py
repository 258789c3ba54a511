"""Reads the copy-mode selection of the pane that the prompt was opened from."""

from __future__ import annotations

import os
import shlex
import tempfile
import time

from tmux_agents.core.errors import Failure
from tmux_agents.core.quoting import command, expanded_once
from tmux_agents.host.tmux import TIMEOUT, Tmux, show

_POLL_SECONDS = 0.002


class Selection:
    def __init__(self, tmux: Tmux, pane: str, text: str) -> None:
        self._tmux, self._pane, self.text = tmux, pane, text

    def clear(self) -> None:
        """Keep the next prompt from inserting it again. The pane stays where it was scrolled to."""
        self._tmux.batch([command("send-keys", "-X", "-t", self._pane, "clear-selection")])

    def leave_copy_mode(self) -> None:
        self._tmux.batch([command("copy-mode", "-q", "-t", self._pane)])


def read_selection(tmux: Tmux, pane: str) -> Selection | None:
    """Return the pane's selection, unless it has none or only blanks are selected."""
    [answer] = tmux.ask([show("#{pane_id} #{selection_present}", pane)])
    if answer.split() != [pane, "1"]:
        return None
    try:
        text = _piped(tmux, pane)
    except OSError as error:
        raise Failure("internal", f"cannot read the selection: {error.strerror}") from error
    return Selection(tmux, pane, text) if text.strip() else None


def _piped(tmux: Tmux, pane: str) -> str:
    """Have tmux pipe the text to a file. Copying would add a buffer and set the clipboard."""
    with tempfile.TemporaryDirectory(prefix="tmux-agents-") as folder:
        store = f"cd {shlex.quote(folder)} && cat >part && mv part whole"
        tmux.run("send-keys", "-X", "-t", pane, "pipe-no-clear", expanded_once(store))
        path, deadline = os.path.join(folder, "whole"), time.monotonic() + TIMEOUT
        while not os.path.exists(path):
            if time.monotonic() > deadline:
                raise Failure("timeout", "tmux did not hand over the selection; copy it instead")
            time.sleep(_POLL_SECONDS)
        with open(path, encoding="utf-8", errors="replace") as file:
            return file.read()
