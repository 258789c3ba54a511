"""Starts the sidecar's process, and finds its socket or the reason that it cannot run."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess

from tmux_agents.core.errors import Failure
from tmux_agents.core.tmux_options import SIDECAR_SOCKET
from tmux_agents.host import installation
from tmux_agents.host.paths import ServerPaths, make_folders
from tmux_agents.host.tmux import Tmux


def published_socket(paths: ServerPaths) -> str:
    try:
        return Tmux(paths.tmux_socket).run("display-message", "-p", f"#{{{SIDECAR_SOCKET}}}")
    except Failure:
        return ""


def expect_server(paths: ServerPaths) -> None:
    Tmux(paths.tmux_socket).run("display-message", "-p", "")


def launch(paths: ServerPaths) -> None:
    """Start the supervisor, free of the caller's terminal, directory and process tree."""
    tmux = Tmux(paths.tmux_socket)
    make_folders(paths)
    for file in (paths.refusal, paths.unloaded):
        with contextlib.suppress(OSError):
            os.unlink(file)
    supervise = os.path.join(installation.SCRIPTS, "supervise")
    words = ["/bin/sh", supervise, tmux.argv[0], tmux.socket, *installation.launcher()]
    subprocess.run(
        ["/bin/sh", "-c", '"$@" &', "sh", *words],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        cwd="/",
        env={name: value for name, value in os.environ.items() if name != "TMUX_PANE"},
        start_new_session=True,
        check=True,
    )


def raise_refusal(paths: ServerPaths) -> None:
    """Raise the failure that a sidecar left in a file when it could not run, if there is one."""
    with contextlib.suppress(OSError, ValueError), open(paths.refusal, "rb") as file:
        raise Failure(*json.load(file))
