"""One run of the command line: its server, its arguments, and how it answers."""

from __future__ import annotations

import json
import sys
from collections.abc import Iterable, Mapping

from tmux_agents.client.sidecar import Sidecar
from tmux_agents.host.places import Places

# Importing `typing` would add to every key press.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def print_json(fields: Mapping[str, object]) -> None:
    print(json.dumps({"v": 1, **fields}), flush=True)


class Call:
    def __init__(self, places: Places, *, as_json: bool, server_named: bool) -> None:
        self.places, self.as_json, self.server_named = places, as_json, server_named
        self.sidecar = Sidecar(places)
        self.arguments: dict[str, Any] = {}

    def show(self, answer: Mapping[str, Any], text: str = "") -> int:
        """The answer for a script, or the text for a person."""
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
