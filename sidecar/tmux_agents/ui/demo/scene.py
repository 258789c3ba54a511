"""Create the demo's windows and the files that they need."""

from __future__ import annotations

import os
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import libtmux
from libtmux.constants import PaneDirection

from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.quoting import expanded_once
from tmux_agents.host.installation import CONF, launcher

FILES = Path(CONF, "demo")
SESSION = "demo"


@dataclass(frozen=True)
class _Repository:
    name: str
    branch: str
    # The prompts of each stand-in that works there.
    scripts: Sequence[Sequence[str]]


_REPOSITORIES = (
    _Repository("api", "rate-limits", [["Deploy the rate limiter", "Speed up the slow query"]]),
    _Repository(
        "shop",
        "new-checkout",
        [["Find out why the cart is slow"], ["Review the checkout form", "Fix the slow test"]],
    ),
    _Repository("docs", "main", [["Make the broken links fail", "Trim the slow build"]]),
)


def write_files(folder: Path, private: Mapping[str, str]) -> None:
    """Write the demo's files. `private` is the environment in which its sidecar runs."""
    profiles = Path(private["XDG_CONFIG_HOME"], "tmux-agents", "agents")
    profiles.mkdir(parents=True)
    shutil.copy(FILES / "stand-in.toml", profiles)
    for repository in _REPOSITORIES:
        git = folder / repository.name / ".git"
        for part in ("objects", "refs"):
            (git / part).mkdir(parents=True)
        (git / "HEAD").write_text(f"ref: refs/heads/{repository.branch}\n")
    settings = [f"{name}={value}" for name, value in private.items()]
    _script(folder / "bin/tmux-agents", ["env", *settings, *launcher()])
    program = Path(__file__).with_name("demo_stand_in.py")
    _script(folder / "bin/stand-in", [sys.executable, "-I", str(program)])


def open_session(
    server: libtmux.Server, tmux: str, folder: Path, *, nested: bool
) -> libtmux.Session:
    real = _installed_agents(folder)
    welcome = (FILES / "welcome.txt").read_text("utf-8")
    welcome = welcome.format(
        real=f"Real, in the later windows: {', '.join(real)}." if real else "",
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


def open_agent_windows(session: libtmux.Session, folder: Path) -> None:
    for repository in _REPOSITORIES:
        directory = expanded_once(str(folder / repository.name))
        command, *others = (
            _then_shell(str(folder / "bin/stand-in"), *script) for script in repository.scripts
        )
        window = session.new_window(
            repository.name, start_directory=directory, window_shell=command
        )
        for other in others:
            window.split(start_directory=directory, shell=other, direction=PaneDirection.Below)
    # Real agents start in the user's directory, so that none records the temporary one.
    for kind, program in _installed_agents(folder).items():
        session.new_window(kind, window_shell=_then_shell(program))


def _installed_agents(folder: Path) -> dict[str, str]:
    built_in, _ = load_profiles(folder / "no-profiles")
    found = {kind: shutil.which(profile.process.names[0]) for kind, profile in built_in.items()}
    return {kind: program for kind, program in found.items() if program}


def _then_shell(*words: str) -> str:
    """Return a command that runs the agent and then a shell, as if it had been started by hand."""
    return shlex.join(["exec", "/bin/sh", "-c", 'trap : INT; "$@"; exec "$SHELL"', "sh", *words])


def _script(path: Path, words: Sequence[str]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n', "utf-8", "surrogateescape")
    path.chmod(0o700)
