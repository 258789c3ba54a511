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


def fingerprint() -> int | None:
    """Return a number that changes with every update, or None if the plugin was removed."""
    stamps = []
    folders = [os.path.join(ROOT, "sidecar"), CONF] if _IN_CHECKOUT else [PACKAGE]
    try:
        for folder in folders:
            for entry in list(os.scandir(folder)):
                if entry.is_dir():
                    folders += [] if entry.name == "__pycache__" else [entry.path]
                elif entry.name.endswith((".py", ".txt", ".toml", ".conf")):
                    stamps.append((entry.path, entry.stat().st_mtime_ns))
    except FileNotFoundError:
        return 0 if os.path.isdir(PACKAGE) else None
    return hash(frozenset(stamps))
