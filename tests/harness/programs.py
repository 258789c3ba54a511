"""Skipping a test where a program is missing."""

import os
import shutil

import pytest


def needs(program: str, purpose: str) -> pytest.MarkDecorator:
    """The program must be in a system folder, since a test's server has no other on its PATH."""
    missing = not shutil.which(program, path="/usr/bin:/bin")
    return pytest.mark.skipif(missing, reason=f"{purpose} needs {program}")


def find_shell(name: str) -> str:
    """Look on PATH and where the contributing guide installs fish and nu, or skip the test."""
    cache = os.environ.get("XDG_CACHE_HOME", os.path.expanduser("~/.cache"))
    path = f"{cache}/tmux-agents-tests/shells/bin:{os.environ['PATH']}"
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed")


needs_ps = needs("ps", "a system without /proc")
