"""Our MCP server among an agent's servers, in JSON or in TOML."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tmux_agents.agents.integrations.pieces import Found, Offer, Part, Parts, pruned
from tmux_agents.core import json_text, toml_text


@dataclass(frozen=True)
class _Entry:
    path: str
    offer: Offer
    # Set where the entry lacks them. These and any others are then the user's to change.
    defaults: Mapping[str, object] = field(default_factory=dict)
    offers: Parts = frozenset({Part.MCP})

    def _found(self, entry: object) -> Found:
        match entry:
            case {"command": str(program), "args": list(arguments)} if _is_ours(program, arguments):
                return Found(self.offers, (program,))
        return Found()

    def _fields(self, entry: Any) -> dict[str, object]:
        if entry is not None and not self._found(entry).parts:
            raise ValueError(f"it has a server {self.offer.server_name} of your own")
        missing = {key: value for key, value in self.defaults.items() if key not in (entry or ())}
        return {"command": self.offer.server[0], "args": list(self.offer.server[1:]), **missing}


class JsonServer(_Entry):
    @property
    def _where(self) -> tuple[str, str]:
        return ("mcpServers", self.offer.server_name)

    def find(self, text: str) -> Found:
        return self._found(json_text.value_at(text, self._where))

    def added(self, text: str, parts: Parts) -> str:
        for key, value in self._fields(json_text.value_at(text, self._where)).items():
            text = json_text.put(text, (*self._where, key), value)
        return text

    def removed(self, text: str, original: str | None) -> str | None:
        text = pruned(json_text.drop(text, self._where), self._where[:1], original)
        return None if original is None and text.strip() == "{}" else text


class TomlServer(_Entry):
    @property
    def _where(self) -> tuple[str, str]:
        return ("mcp_servers", self.offer.server_name)

    def find(self, text: str) -> Found:
        return self._found(toml_text.value_at(text, self._where))

    def added(self, text: str, parts: Parts) -> str:
        return toml_text.put(text, self._where, self._fields(toml_text.value_at(text, self._where)))

    def removed(self, text: str, original: str | None) -> str | None:
        text = toml_text.drop(text, self._where)
        return None if original is None and not text.strip() else text


def _is_ours(program: str, arguments: Sequence[object]) -> bool:
    """As a checkout or a wheel registers it, wherever that is."""
    if program.endswith("/scripts/tmux-agents"):
        return arguments == ["mcp"]
    return os.path.isabs(program) and arguments[-3:] == ["-m", "tmux_agents", "mcp"]
