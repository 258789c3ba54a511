"""Add and remove our entries in a JSON file's lists of hooks."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from tmux_agents.features.integrations.json_text import Where, drop, is_plain, put, value_at
from tmux_agents.features.integrations.pieces import (
    InstalledParts,
    InstallSpec,
    Part,
    Parts,
    drop_empty_containers,
)
from tmux_agents.features.integrations.stored_command import script_of, stored_command


@dataclass(frozen=True)
class HookList:
    path: str
    spec: InstallSpec
    # The fields that an entry has besides its command.
    fields: Mapping[str, str] = field(default_factory=lambda: {"type": "command"})
    # Whether an event lists groups of entries, or the entries themselves.
    grouped: bool = True
    # The top-level keys that the file needs besides the hooks.
    preamble: Mapping[str, object] = field(default_factory=dict)
    offers: Parts = frozenset({Part.HOOKS})

    def find(self, text: str) -> InstalledParts:
        scripts = {script_of(entry["command"]) or "" for entry in self.entries(text).values()}
        return InstalledParts(self.offers, tuple(sorted(scripts))) if scripts else InstalledParts()

    def added(self, text: str, parts: Parts) -> str:
        for key, value in self.preamble.items():
            if value_at(text, (key,)) is None:
                text = put(text, (key,), value)
        command = stored_command(self.spec.script, self.spec.kind)
        places = list(self.entries(text))
        firsts = {where[1]: where for where in reversed(places) if where[1] in self.spec.events}
        for where in firsts.values():
            text = put(text, (*where, "command"), command)
        entry = {**self.fields, "command": command}
        for event in dict.fromkeys(self.spec.events):
            if event not in firsts:
                # Ours goes last, because Codex trusts each hook by its position.
                last = ("hooks", event, len(_listed(value_at(text, ("hooks", event)))))
                text = put(text, last, {"hooks": [entry]} if self.grouped else entry)
        return self._without(text, [where for where in places if where not in firsts.values()], "")

    def removed(self, text: str, original: str | None) -> str | None:
        text = self._without(text, list(self.entries(text)), original)
        is_bare = is_plain(text) and value_at(text) in ({}, self.preamble)
        return None if original is None and is_bare else text

    def entries(self, text: str) -> dict[Where, dict[str, Any]]:
        """Return our entries, keyed by their place, in the order of the file."""
        events = value_at(text, ("hooks",))
        found: dict[Where, Any] = {
            ("hooks", event, index): item
            for event, items in (events.items() if isinstance(events, dict) else ())
            for index, item in enumerate(_listed(items))
        }
        if self.grouped:
            found = {
                (*where, "hooks", index): entry
                for where, group in found.items()
                if isinstance(group, dict)
                for index, entry in enumerate(_listed(group.get("hooks")))
            }
        return {
            where: entry
            for where, entry in found.items()
            if isinstance(entry, dict) and script_of(entry.get("command"))
        }

    def _without(self, text: str, places: list[Where], original: str | None) -> str:
        for where in reversed(places):
            shares_group = self.grouped and len(value_at(text, where[:-1])) > 1
            text = drop_empty_containers(
                drop(text, where if shares_group else where[:3]), where[:2], original
            )
        return text


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else []
