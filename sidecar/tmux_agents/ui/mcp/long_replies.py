"""Hands out a long reply or diff in parts that every agent shows its model whole."""

from __future__ import annotations

import bisect
import json
import os
import threading
from typing import Any

from tmux_agents.core.errors import Failure

# Codex and Gemini CLI cut a tool's result at about 40,000 bytes. Claude Code and OpenCode replace
# one of over 50,000 with a preview or a file's name.
PART_BYTES = 30_000
_SMALLEST_SHARE = 200
# A diff can take megabytes, and can be read afresh at any time.
_KEPT = {"reply": 32, "diff": 2}


class LongReplies:
    """Keeps the parts, since the agent may have said more, or exited, before they are read."""

    def __init__(self) -> None:
        self._parts: dict[str, tuple[str, list[str]]] = {}
        self._lock = threading.Lock()

    def first_parts(self, results: list[dict[str, Any]]) -> list[dict[str, Any]]:
        """Cut several agents' replies so that they fit one result. A short one leaves more room."""
        fitted = [dict(result) for result in results]
        replied = sorted((r for r in fitted if r.get("reply")), key=lambda r: _size(r["reply"]))
        rest = json.dumps([{**result, "reply": None} for result in results], ensure_ascii=False)
        room = PART_BYTES - _size(rest)
        for number, result in enumerate(replied):
            share = max(_SMALLEST_SHARE, room // (len(replied) - number))
            result.update(self.first_part(result["reply"], room=share))
            room -= _size(result["reply"])
        return fitted

    def first_part(
        self, text: str, field: str = "reply", room: int = PART_BYTES
    ) -> dict[str, object]:
        """Return a result's fields for a reply or a diff. A short one has only its own field."""
        parts = _split(text, room)
        if len(parts) <= 1:
            return {field: text}
        key = os.urandom(4).hex()
        with self._lock:
            self._parts[key] = field, parts
            alike = [each for each, (kind, _) in self._parts.items() if kind == field]
            if len(alike) > _KEPT[field]:
                del self._parts[alike[0]]
        return _fields(key, field, parts, 1)

    def part_at(self, cursor: str, wanted: str = "reply") -> dict[str, object]:
        key, _, number = cursor.strip().partition("-")
        field, parts = self._parts.get(key, (wanted, []))
        if number not in map(str, range(1, len(parts) + 1)):
            hint = f"call read_{wanted} without a cursor, to start again with the latest {wanted}"
            raise Failure("not_found", f"no {wanted} is kept for the cursor {cursor!r}; {hint}")
        return _fields(key, field, parts, int(number))


def _fields(key: str, field: str, parts: list[str], number: int) -> dict[str, object]:
    fields: dict[str, object] = {field: parts[number - 1], "part": f"{number} of {len(parts)}"}
    if number < len(parts):
        fields["cursor"] = f"{key}-{number + 1}"
        fields["next"] = (
            f"The {field} goes on. Call read_{field} with this cursor for the next part."
        )
    return fields


def _split(text: str, first_room: int) -> list[str]:
    parts: list[str] = []
    start = 0
    while start < len(text):
        room = PART_BYTES if parts else first_room
        parts.append(_longest_part(text[start : start + room], room))
        start += len(parts[-1])
    return parts


def _longest_part(text: str, room: int) -> str:
    if _size(text) <= room:
        return text
    lengths = range(1, len(text) + 1)
    return text[: bisect.bisect(lengths, room, key=lambda length: _size(text[:length]))]


def _size(text: str) -> int:
    """Count the bytes as Codex does, which quotes our JSON a second time."""
    twice = json.dumps(json.dumps(text, ensure_ascii=False), ensure_ascii=False)
    return len(twice.encode(errors="replace"))
