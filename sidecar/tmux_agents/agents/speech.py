"""The base class for reading what the user and the agent said, without tool output or boilerplate.

Each adapter loads its subclass on first use, so a sidecar that needs none does not pay for it.
"""

from __future__ import annotations

import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Literal

from tmux_agents.core.recipe import ACKNOWLEDGE_ROLE
from tmux_agents.host.json_lines import Record, parse
from tmux_agents.host.line_scan import NO_NOISE, Damage, scan_lines

Speaker = Literal["user", "agent"]

_TEXT = re.compile(rb'"(?:text|content|displayContent|message|prompt)": ?"([^"\\]*(?:\\.[^"\\]*)*)')
_COMMAND = re.compile(r"/[\w:-]+(\s|\Z)")
_LONG = 1 << 16


@dataclass(frozen=True)
class Said:
    """One message. Its text is as the record has it, so redact it before you show it."""

    speaker: Speaker
    text: str
    at: float


@dataclass(frozen=True)
class Opening:
    """What the start of a record says about its conversation."""

    cwd: str | None
    is_subagent: bool = False


@dataclass(frozen=True)
class Labels:
    title: str | None = None
    branch: str | None = None


class Speech(ABC):
    # The lines that surely hold no speech. A line of an unfamiliar shape must not match. A quote
    # inside a JSON string is escaped, so no message can imitate a pattern that has quotes.
    noise = NO_NOISE

    @abstractmethod
    def conversation_id(self, path: str) -> str:
        """Return the id of a record's conversation. This is called for every record at once."""

    @abstractmethod
    def opening(self, path: str) -> Opening | None:
        """Return None if the record cannot be read, or does not begin as this agent's do."""

    def labels(self, home: str, path: str) -> Labels:
        return Labels()

    def unreadable(self, home: str) -> Iterable[str]:
        """List the files that hold conversations in a form that cannot be read."""
        return ()

    def is_known(self, record: Record) -> bool:
        """Return False for a line that may be a message in a newer format."""
        return True

    @abstractmethod
    def said_in(self, record: Record) -> Said | None:
        """Return what was said in one line of a record, if anything."""

    def texts_of(self, line: bytes) -> bytes:
        """Narrow a line down to the strings that can be a message, without parsing it."""
        # The pattern needs memory for each escape.
        return b"\n".join(_TEXT.findall(line)) if len(line) < _LONG else line

    def lines(self, paths: Sequence[str], damage: Damage) -> Iterator[bytes]:
        """Yield the lines of one conversation that may hold speech, even in turns since undone."""
        for path in paths:
            yield from scan_lines(path, damage, self.noise)

    def said(self, path: str, damage: Damage) -> list[Said]:
        """Return the conversation as it stands, oldest message first, without undone turns."""
        return list(filter(None, map(self.said_in, parsed(self.lines([path], damage)))))


def parsed(lines: Iterable[bytes]) -> Iterator[Record]:
    return filter(None, map(parse, lines))


def spoken(speaker: Speaker, text: str, at: float) -> Said | None:
    """Return a message, unless its text is blank."""
    text = text.strip()
    return Said(speaker, text, at) if text else None


def from_the_task(said: Iterable[Said]) -> Iterator[Said]:
    """Leave out what comes before the user's first real prompt.

    That is a role that we gave the agent, and a command such as `/model` that got no reply.
    """
    messages = iter(said)
    current = next(messages, None)
    while current:
        following = next(messages, None)
        is_answered = following is not None and following.speaker == "agent"
        is_command = _COMMAND.match(current.text) and not is_answered
        if current.speaker == "user" and not (
            is_command or current.text.endswith(ACKNOWLEDGE_ROLE)
        ):
            yield from filter(None, (current, following))
            yield from messages
            return
        current = following


def said_in_tree(
    speech: Speech, path: str, damage: Damage, own_key: str, parent_key: str
) -> list[Said]:
    """Read a record in which a prompt that follows an earlier line undoes all that came since."""
    said: list[Said] = []
    count_after: dict[object, int] = {}
    for record in parsed(scan_lines(path, damage)):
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
