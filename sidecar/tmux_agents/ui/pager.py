"""Shows a text on the terminal, through the user's pager if it does not fit."""

from __future__ import annotations

import os
import shutil
import signal
import subprocess
import sys

from tmux_agents.host.git_program import Git

# The statuses with which a shell says that it could not run a command.
_NOT_RUN = (126, 127)


def page(text: str, git: Git) -> None:
    """The pager is the one that git would use, with the same defaults for `less`."""
    data = text.encode(sys.stdout.encoding, "replace")
    is_long = text.count("\n") >= shutil.get_terminal_size().lines
    pager = git.run("var", "GIT_PAGER").output.strip() if is_long else ""
    if not pager or _run(pager, data) in _NOT_RUN:
        sys.stdout.buffer.write(data)


def _run(pager: str, data: bytes) -> int:
    environment = {"LESS": "FRX", "LV": "-c", **os.environ}
    # Ctrl-C is the pager's. If it ended this process, the shell would take the terminal from it.
    before = signal.signal(signal.SIGINT, lambda *_: None)
    try:
        command = ["/bin/sh", "-c", pager]
        return subprocess.run(command, input=data, env=environment, check=False).returncode
    finally:
        signal.signal(signal.SIGINT, before)
