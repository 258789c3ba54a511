"""Locates this copy of tmux-agents, which is a checkout (as TPM makes) or a pip install."""

from __future__ import annotations

import os
import sys

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_IN_CHECKOUT = not os.path.isdir(os.path.join(PACKAGE, "conf"))
ROOT = os.path.dirname(os.path.dirname(PACKAGE)) if _IN_CHECKOUT else PACKAGE
CONF = os.path.join(ROOT, "conf")
SCRIPTS = os.path.join(ROOT, "scripts")


def launcher() -> list[str]:
    """Return the command that runs the code now on disk, in the right environment."""
    if _IN_CHECKOUT:
        return [os.path.join(SCRIPTS, "tmux-agents")]
    return [sys.executable, "-I", "-m", "tmux_agents"]


def executable() -> str:
    """Return the file that a `tmux-agents` on PATH should resolve to."""
    folder = SCRIPTS if _IN_CHECKOUT else os.path.dirname(sys.executable)
    return os.path.join(folder, "tmux-agents")


def code_folders() -> list[str]:
    """List the folders whose files an update may change."""
    found = []
    for top in [os.path.join(ROOT, "sidecar"), CONF] if _IN_CHECKOUT else [PACKAGE]:
        for folder, subfolders, _ in os.walk(top):
            subfolders[:] = [each for each in subfolders if each != "__pycache__"]
            found.append(folder)
    return found


def fingerprint() -> int | None:
    """Return a number that changes with every update, or None if the plugin was removed."""
    try:
        stamps = frozenset(
            (entry.path, entry.stat().st_mtime_ns)
            for folder in code_folders()
            for entry in list(os.scandir(folder))
            if entry.name.endswith((".py", ".txt", ".toml", ".conf"))
        )
    except FileNotFoundError:
        stamps = frozenset()
    return hash(stamps) if os.path.isdir(PACKAGE) else None
