"""Holds the context of one command-line run: its server, its arguments and its output format."""

from __future__ import annotations

import json
import os
import sys
from collections.abc import Iterable, Mapping

from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.host.paths import ServerPaths, agents_folders, server_socket

# Importing `typing` would slow every key press.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def print_json(fields: Mapping[str, object]) -> None:
    print(json.dumps({"v": 1, **fields}), flush=True)


class Call:
    def __init__(self, paths: ServerPaths, *, as_json: bool, server_named: bool) -> None:
        self.paths, self.as_json, self.server_named = paths, as_json, server_named
        self.sidecar = SidecarClient(paths)
        self.arguments: dict[str, Any] = {}

    def show(self, answer: Mapping[str, Any], text: str = "") -> int:
        """Print the answer as JSON for a script, or the text for a person, and return 0."""
        self.warn(answer.get("warnings", ()))
        if self.as_json:
            print_json(answer)
        elif text:
            encoding = sys.stdout.encoding
            print(text.encode(encoding, "replace").decode(encoding))
        return 0

    def warn(self, warnings: Iterable[str]) -> None:
        for warning in warnings:
            from tmux_agents.core.text import printable

            print(f"tmux-agents: {printable(warning)}", file=sys.stderr)


def own_pane(call: Call) -> str | None:
    """Return TMUX_PANE if it is a pane of the server that we are talking to."""
    inside = os.environ.get("TMUX") and server_socket() == call.paths.tmux_socket
    return os.environ.get("TMUX_PANE") if inside else None


def surroundings(call: Call) -> dict[str, Any]:
    """Return what a launch takes from its caller: directory, pane, PATH and config folders."""
    try:
        here = os.getcwd()
    except FileNotFoundError:
        here = os.environ.get("PWD", "/")
    return {
        "here": here,
        "own_pane": own_pane(call),
        "path": os.environ.get("PATH"),
        "variables": agents_folders(),
    }


def git_variables() -> dict[str, str]:
    """Return the caller's variables that give git its identity, its settings and its keys."""
    starts = ("GIT_AUTHOR_", "GIT_COMMITTER_", "GIT_CONFIG_")
    names = ("EMAIL", "GNUPGHOME", "SSH_AUTH_SOCK")
    return {k: v for k, v in os.environ.items() if k in names or k.startswith(starts)}
