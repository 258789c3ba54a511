"""Write the demo's profiles, repositories and programs into its temporary folder."""

from __future__ import annotations

import json
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from tmux_agents.agents.profiles import Profile, load_profiles
from tmux_agents.host.installation import CONF, launcher
from tmux_agents.ui.demo.script import read_scripts
from tmux_agents.ui.demo.stand_in_record import CONTEXT_WINDOW, MODEL

FILES = Path(CONF, "demo")
SCRIPTS = FILES / "scripts.toml"


def built_in_profiles(folder: Path) -> dict[str, Profile]:
    return load_profiles(folder / "no-profiles")[0]


def write_files(folder: Path, private: Mapping[str, str]) -> None:
    """Write the demo's files. `private` is the environment in which its sidecar runs."""
    for script in read_scripts(SCRIPTS).values():
        git = folder / script.repository / ".git"
        for part in ("objects", "refs"):
            (git / part).mkdir(parents=True, exist_ok=True)
        (git / "HEAD").write_text(f"ref: refs/heads/{script.branch}\n")
    settings = [f"{name}={value}" for name, value in private.items()]
    _write_program(folder / "bin/tmux-agents", ["env", *settings, *launcher()])
    _write_stand_in(folder, private)


def hide_real_agents(folder: Path, private: Mapping[str, str]) -> None:
    """Override the built-in profiles, so that nothing can start or resume a real agent.

    One that the user starts by hand is still recognised.
    """
    for kind in built_in_profiles(folder):
        # No program has this name, and `spawn` quotes it when it says so.
        missing = _quoted(f"{kind} (which the demo starts only with --real)")
        _write_profile(
            private, kind, f"[launch]\ncommand = [{missing}]\nresume = []\npicker = []\n"
        )


def _write_stand_in(folder: Path, private: Mapping[str, str]) -> None:
    records, program = folder / "records", folder / "bin/stand-in"
    records.mkdir()
    python = [sys.executable, "-I", str(Path(__file__).with_name("demo_stand_in.py"))]
    # The variable tells the sidecar where the records are.
    words = ["env", f"CLAUDE_CONFIG_DIR={records}", *python, "--record", str(records)]
    _write_program(program, words)
    screen = (FILES / "stand-in.toml").read_text("utf-8")
    launch = f'[launch]\ncommand = [{_quoted(str(program))}]\nkey = "t"\n'
    records_as = f'records = "claude"\nwindows.{MODEL} = {CONTEXT_WINDOW}'
    _write_profile(private, "stand-in", f"{records_as}\n{screen}\n{launch}")


def _quoted(text: str) -> str:
    """Quote a string for TOML, which has JSON's escapes but takes no surrogate pairs."""
    return json.dumps(text, ensure_ascii=False)


def _write_profile(private: Mapping[str, str], kind: str, text: str) -> None:
    profiles = Path(private["XDG_CONFIG_HOME"], "tmux-agents", "agents")
    profiles.mkdir(parents=True, exist_ok=True)
    (profiles / f"{kind}.toml").write_text(text, "utf-8", "surrogateescape")


def _write_program(path: Path, words: Sequence[str]) -> None:
    path.parent.mkdir(exist_ok=True)
    path.write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n', "utf-8", "surrogateescape")
    path.chmod(0o700)
