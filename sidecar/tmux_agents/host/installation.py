"""Where this copy of tmux-agents is: in a checkout, as TPM makes it, or installed by pip."""

from __future__ import annotations

import os
import sys

PACKAGE = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
_IN_CHECKOUT = not os.path.isdir(os.path.join(PACKAGE, "conf"))
ROOT = os.path.dirname(os.path.dirname(PACKAGE)) if _IN_CHECKOUT else PACKAGE
CONF = os.path.join(ROOT, "conf")
SCRIPTS = os.path.join(ROOT, "scripts")


def launcher() -> list[str]:
    """The command that runs the code now on disk, in the right environment."""
    if _IN_CHECKOUT:
        return [os.path.join(SCRIPTS, "tmux-agents")]
    return [sys.executable, "-I", "-m", "tmux_agents"]


def executable() -> str:
    """The one file that a `tmux-agents` on PATH should lead to."""
    folder = SCRIPTS if _IN_CHECKOUT else os.path.dirname(sys.executable)
    return os.path.join(folder, "tmux-agents")


def fingerprint() -> int | None:
    """Changes with every update; None once the plugin has been removed."""
    stamps = []
    folders = [os.path.join(ROOT, "sidecar"), CONF] if _IN_CHECKOUT else [PACKAGE]
    try:
        for folder in folders:
            for entry in list(os.scandir(folder)):
                if entry.is_dir():
                    folders += [entry.path] * (entry.name != "__pycache__")
                elif entry.name.endswith((".py", ".txt", ".toml", ".conf")):
                    stamps.append((entry.path, entry.stat().st_mtime_ns))
    except FileNotFoundError:
        return 0 if os.path.isdir(PACKAGE) else None
    return hash(frozenset(stamps))
