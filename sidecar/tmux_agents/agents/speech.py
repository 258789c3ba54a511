"""The base class for reading what the user and the agent said, without tool output or boilerplate.

Each adapter loads its subclass on first use, so a sidecar that needs none does not pay for it.
"""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tmux_agents.host.json_lines import Record, parse
from tmux_agents.host.line_scan import Damage, scan_lines

Speaker = Literal["user", "agent"]


@dataclass(frozen=True)
class Said:
    """One message. Its text is as the record has it, so redact it before you show it."""

    speaker: Speaker
    text: str
    at: float


class Speech(ABC):
    @abstractmethod
    def said_in(self, record: Record) -> Said | None:
        """Return what was said in one line of a record, if anything."""

    def may_speak(self, line: bytes) -> bool:
        """Rule out a line without parsing it. A line of an unfamiliar shape must pass."""
        return True

    def lines(self, paths: Sequence[str], damage: Damage) -> Iterator[bytes]:
        """Yield the lines of one conversation that may hold speech, even in turns since undone."""
        for path in paths:
            yield from scan_lines(path, damage, self.may_speak)

    def said(self, path: str) -> list[Said]:
        """Return the conversation as it stands, oldest message first."""
        return list(filter(None, map(self.said_in, parsed(self.lines([path], Damage())))))


def parsed(lines: Iterable[bytes]) -> Iterator[Record]:
    return filter(None, map(parse, lines))


def spoken(speaker: Speaker, text: str, at: float) -> Said | None:
    """Return a message, unless its text is blank."""
    text = text.strip()
    return Said(speaker, text, at) if text else None


def said_in_tree(speech: Speech, path: str, own_key: str, parent_key: str) -> list[Said]:
    """Read a record in which a prompt that follows an earlier line undoes all that came since."""
    said: list[Said] = []
    count_after: dict[object, int] = {}
    for record in parsed(scan_lines(path, Damage())):
        own, parent = record.get(own_key), record.get(parent_key)
        count = count_after.get(parent, len(said)) if isinstance(parent, str) else len(said)
        if message := speech.said_in(record):
            if message.speaker == "user":
                del said[count:]
            said.append(message)
            count = len(said)
        if isinstance(own, str):
            count_after[own] = count
    return said
