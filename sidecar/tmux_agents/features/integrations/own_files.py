"""The files in an agent's folder that are entirely ours: extensions, manifests and skills."""

from __future__ import annotations

import json
import os
import re
from dataclasses import dataclass
from pathlib import Path

from tmux_agents.features.integrations.json_text import put, value_at
from tmux_agents.features.integrations.pieces import InstalledParts, InstallSpec, Part, Parts
from tmux_agents.features.integrations.server_entry import JsonServer
from tmux_agents.host.installation import CONF

NAME = "tmux-agents"
# Other projects have the same name, so that alone does not make a file ours.
_DESCRIPTION = "Written by `tmux-agents hooks install`"
_SKILL = re.compile(rf"^name: {NAME}\s*$.*\bserver\s+tmux_agents\b", re.MULTILINE | re.DOTALL)
_MCP_LINE = re.compile(r"^const MCP = (null|\[.*\]);", re.MULTILINE)


def _is_plugins_own_file(path: str) -> bool:
    """Return whether the path links into a copy of the plugin, whose files must not be changed."""
    real = Path(os.path.realpath(path))
    return real.match(f"conf/skills/{NAME}/SKILL.md") or (
        real.match("conf/extensions/*.js") and real.stem != NAME
    )


def _refuse_if_not_ours(path: str, text: str, found: InstalledParts) -> None:
    if _is_plugins_own_file(path):
        raise ValueError("it is a link of your own, which is left as it is")
    if text.strip() and not found.parts:
        raise ValueError("it has our name, but is not ours")


@dataclass(frozen=True)
class Module:
    """A JavaScript extension. It also offers our tools if it is given the MCP server's command."""

    path: str
    spec: InstallSpec
    offers: Parts = frozenset({Part.HOOKS, Part.MCP})

    def find(self, text: str) -> InstalledParts:
        line = _MCP_LINE.search(text)
        if line is None or _is_plugins_own_file(self.path):
            return InstalledParts()
        server = json.loads(line[1])
        return (
            InstalledParts(self.offers, (str(server[0]),))
            if server
            else InstalledParts(frozenset({Part.HOOKS}))
        )

    def added(self, text: str, parts: Parts) -> str:
        _refuse_if_not_ours(self.path, text, self.find(text))
        source = Path(CONF, "extensions", f"{self.spec.kind}.js").read_text("utf-8")
        server = json.dumps(self.spec.server if Part.MCP in parts else None)
        return _MCP_LINE.sub(lambda _: f"const MCP = {server};", source, count=1)

    def removed(self, text: str, original: str | None) -> None:
        return None


@dataclass(frozen=True)
class Manifest:
    """The file that makes a folder an extension of Gemini CLI."""

    server: JsonServer
    offers: Parts = frozenset({Part.HOOKS, Part.MCP})

    @property
    def path(self) -> str:
        return self.server.path

    def find(self, text: str) -> InstalledParts:
        if value_at(text, ("description",)) != _DESCRIPTION:
            return InstalledParts()
        server = self.server.find(text)
        return InstalledParts(server.parts | {Part.HOOKS}, server.programs)

    def added(self, text: str, parts: Parts) -> str:
        _refuse_if_not_ours(self.path, text, self.find(text))
        for key, value in {"name": NAME, "version": "1.0.0", "description": _DESCRIPTION}.items():
            text = put(text, (key,), value)
        if Part.MCP in parts:
            return self.server.added(text, parts)
        return self.server.removed(text, "") or "" if self.server.find(text).parts else text

    def removed(self, text: str, original: str | None) -> None:
        return None


@dataclass(frozen=True)
class Skill:
    # Where the agent looks for skills.
    folder: str
    offers: Parts = frozenset({Part.SKILL})

    @property
    def path(self) -> str:
        return f"{self.folder}/{NAME}/SKILL.md"

    def find(self, text: str) -> InstalledParts:
        is_ours = _SKILL.search(text) and not _is_plugins_own_file(self.path)
        return InstalledParts(self.offers) if is_ours else InstalledParts()

    def added(self, text: str, parts: Parts) -> str:
        _refuse_if_not_ours(self.path, text, self.find(text))
        return Path(CONF, "skills", NAME, "SKILL.md").read_text("utf-8")

    def removed(self, text: str, original: str | None) -> None:
        return None
