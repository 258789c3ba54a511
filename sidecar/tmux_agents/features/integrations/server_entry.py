"""Add and remove our entry in an agent's list of MCP servers, in JSON or TOML."""

from __future__ import annotations

import contextlib
import os
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from tmux_agents.features.integrations import json_text, toml_text
from tmux_agents.features.integrations.pieces import (
    InstalledParts,
    InstallSpec,
    Part,
    Parts,
    drop_empty_containers,
)
from tmux_agents.features.integrations.stored_command import quoted


@dataclass(frozen=True)
class _Entry:
    path: str
    spec: InstallSpec
    # These fields are added only if missing. The user may then change them or add others.
    defaults: Mapping[str, object] = field(default_factory=dict)
    # These are written only into a new entry. One that lacks them works, and is not outdated.
    initial: Mapping[str, object] = field(default_factory=dict)
    offers: Parts = frozenset({Part.MCP})

    def _found(self, entry: object) -> InstalledParts:
        match entry:
            case {"command": str(program), "args": list(arguments)}:
                program, *arguments = _unwrap_shell([program, *arguments])
                if _is_ours(program, arguments):
                    return InstalledParts(self.offers, (program,))
        return InstalledParts()

    def _fields(self, entry: Any) -> dict[str, object]:
        if entry is not None and not self._found(entry).parts:
            raise ValueError(f"it has a server {self.spec.server_name} of your own")
        missing = {key: value for key, value in self.defaults.items() if key not in (entry or ())}
        program, *arguments = _wrap_in_shell(self.spec.server)
        return {"command": program, "args": arguments, **missing, **({} if entry else self.initial)}


class JsonServer(_Entry):
    @property
    def _where(self) -> tuple[str, str]:
        return ("mcpServers", self.spec.server_name)

    def find(self, text: str) -> InstalledParts:
        return self._found(json_text.value_at(text, self._where))

    def added(self, text: str, parts: Parts) -> str:
        for key, value in self._fields(json_text.value_at(text, self._where)).items():
            text = json_text.put(text, (*self._where, key), value)
        return text

    def removed(self, text: str, original: str | None) -> str | None:
        text = drop_empty_containers(json_text.drop(text, self._where), self._where[:1], original)
        return None if original is None and text.strip() == "{}" else text


class TomlServer(_Entry):
    @property
    def _where(self) -> tuple[str, str]:
        return ("mcp_servers", self.spec.server_name)

    def find(self, text: str) -> InstalledParts:
        return self._found(toml_text.value_at(text, self._where))

    def added(self, text: str, parts: Parts) -> str:
        return toml_text.put(text, self._where, self._fields(toml_text.value_at(text, self._where)))

    def removed(self, text: str, original: str | None) -> str | None:
        text = toml_text.drop(text, self._where)
        return None if original is None and not text.strip() else text


def _wrap_in_shell(words: Sequence[str]) -> Sequence[str]:
    """Wrap a command that contains `$` in a shell, since agents would expand it as a variable."""
    if not any("$" in word for word in words):
        return words
    return ["/bin/sh", "-c", f"exec {' '.join(map(quoted, words))}"]


def _unwrap_shell(words: Sequence[Any]) -> Sequence[Any]:
    match words:
        case ["/bin/sh", "-c", str(line)] if line.startswith("exec '"):
            with contextlib.suppress(ValueError):
                inner = shlex.split(line)[1:]
                return inner if _wrap_in_shell(inner) == words else words
    return words


def _is_ours(program: str, arguments: Sequence[object]) -> bool:
    """Return whether this command runs our MCP server, from any checkout or installed wheel."""
    if program.endswith("/scripts/tmux-agents"):
        return arguments == ["mcp"]
    return os.path.isabs(program) and arguments[-3:] == ["-m", "tmux_agents", "mcp"]
