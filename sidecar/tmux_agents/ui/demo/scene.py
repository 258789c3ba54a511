"""Create the demo's windows, and the agents in them."""

from __future__ import annotations

import os
import shlex
import shutil
import time
from collections.abc import Mapping
from pathlib import Path

import libtmux
from libtmux.constants import PaneDirection

from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.quoting import expanded_once
from tmux_agents.ui.demo.files import FILES, SCRIPTS, built_in_profiles
from tmux_agents.ui.demo.script import read_scripts

SESSION = "demo"
_NAMING_WAIT = 10.0


def installed_agents(folder: Path) -> dict[str, str]:
    """Return the program of each kind of real agent that is on PATH."""
    profiles = built_in_profiles(folder)
    found = {kind: shutil.which(profile.process.names[0]) for kind, profile in profiles.items()}
    return {kind: program for kind, program in found.items() if program}


def open_session(
    server: libtmux.Server, tmux: str, folder: Path, real: Mapping[str, str] | None, *, nested: bool
) -> libtmux.Session:
    """`real` holds the real agents that will be started, and is None if none was asked for."""
    if real is None:
        about_real = "To try your real agents too, start the demo with --real."
    elif real:
        about_real = f"REAL agents, in the later windows: {', '.join(real)}."
    else:
        about_real = "No real agent is on your PATH."
    welcome = (FILES / "welcome.txt").read_text("utf-8")
    welcome = welcome.format(
        real=about_real,
        prefix="Ctrl-b (or Ctrl-a, if your outer tmux takes that)" if nested else "Ctrl-b",
    )
    (folder / "welcome.txt").write_text(welcome, "utf-8")
    first = 'cat welcome.txt; "$SHELL"; "$0" kill-session'
    width, height = os.get_terminal_size()
    session = server.new_session(
        SESSION,
        window_name="start",
        start_directory=expanded_once(str(folder)),
        window_command=shlex.join(["exec", "/bin/sh", "-c", first, tmux]),
        x=width or 80,
        y=height or 24,
    )
    if nested:
        session.set_option("prefix2", "C-a")
    return session


def open_stand_ins(session: libtmux.Session, folder: Path) -> dict[str, str]:
    """Give each repository a window, and return the name of the stand-in in each pane."""
    windows: dict[str, libtmux.Window] = {}
    names = {}
    for script in read_scripts(SCRIPTS).values():
        directory = expanded_once(str(folder / script.repository))
        command = _then_shell(str(folder / "bin/stand-in"), "--script", str(SCRIPTS), script.name)
        if window := windows.get(script.repository):
            pane = window.split(
                start_directory=directory, shell=command, direction=PaneDirection.Below
            )
            names[str(pane.pane_id)] = script.name
        else:
            window = windows[script.repository] = session.new_window(
                script.repository, start_directory=directory, window_shell=command
            )
            names[str(window.pane_id)] = script.name
    return names


def name_stand_ins(sidecar: SidecarClient, names: Mapping[str, str]) -> None:
    """Name each one as soon as the sidecar has found it. A late one keeps its automatic name."""
    unnamed, deadline = dict(names), time.monotonic() + _NAMING_WAIT
    while unnamed and time.monotonic() < deadline:
        time.sleep(0.05)
        for agent in sidecar.ask("list")["agents"]:
            if name := unnamed.pop(agent["pane"], None):
                sidecar.ask("rename", {"target": agent["id"], "name": name})


def open_real_agents(session: libtmux.Session, real: Mapping[str, str]) -> None:
    # They start in the user's directory, so that none records the temporary one.
    for kind, program in real.items():
        session.new_window(kind, window_shell=_then_shell(program))


def _then_shell(*words: str) -> str:
    """Return a command that runs the agent and then a shell, as if it had been started by hand."""
    return shlex.join(["exec", "/bin/sh", "-c", 'trap : INT; "$@"; exec "$SHELL"', "sh", *words])
