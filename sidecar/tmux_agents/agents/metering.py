"""The interface for reading model calls from an agent's records.

`usage` reads every call in the user's history, so the records are parsed into msgspec's structs,
which skip the fields that they do not name. A record that does not fit its struct is left out.
"""

from __future__ import annotations

import contextlib
import glob
import os
import stat
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any, Generic, NamedTuple, TypeVar

import msgspec

from tmux_agents.core.tokens import Usage
from tmux_agents.host.json_lines import Record
from tmux_agents.host.line_scan import NO_NOISE

# No real count is larger, and a larger one could overflow a float.
Count = Annotated[int, msgspec.Meta(ge=0, lt=1 << 48)]
# A record that holds no call may give its time as a number.
Timestamp = Annotated[datetime, msgspec.Meta(tz=True)] | float | None


class Fields(msgspec.Struct, gc=False):
    """Some fields of a record, or of an object in it."""


class ModelCall(msgspec.Struct, array_like=True, gc=False):
    """One model call. If calls with the same `key` are recorded, the largest count is used."""

    # This is 0 if the record has no time.
    at: float
    key: str | None
    input: int
    cached: int
    output: int
    # The part of `input` that was written to the cache, and the part of that kept for an hour.
    written: int = 0
    written_for_an_hour: int = 0
    web_searches: int = 0

    @property
    def usage(self) -> Usage:
        return Usage(self.input, self.cached, self.output)


# Stands for a record of a call whose counts are missing, or in a place that we do not know.
UNKNOWN_CALL = (ModelCall(0, None, 0, 0, 0),)
Calls = Iterable[ModelCall]


class CallSetting(NamedTuple):
    """What many calls in a row share: what decides their prices, and where the agent worked."""

    model: str | None = None
    provider: str | None = None
    # The speed or the tier of service, which may have other prices than the usual one.
    service: str | None = None
    cwd: str | None = None


@dataclass
class Subagent:
    name: str
    # `running`, or how its last turn ended.
    state: str = "running"
    active_at: float = 0.0


class RecordFile(NamedTuple):
    path: str
    size: int
    modified: float
    # False if it is in a format that we cannot read.
    is_readable: bool = True


_Line = TypeVar("_Line", bound=Fields)


class Meter(ABC, Generic[_Line]):
    """Reads one file's records, in order."""

    line_type: type[_Line]
    # A running agent's lines are parsed only if they hold one of these.
    needles: tuple[bytes, ...]
    # The lines that surely hold no call, which a scan passes over.
    noise = NO_NOISE
    # That of the last call that `read` has given.
    setting = CallSetting()
    # None unless the file is a subagent's.
    subagent: Subagent | None = None

    @abstractmethod
    def read(self, line: _Line) -> Calls: ...

    def follow(self, subagent: Subagent, record: Record) -> None:
        """Bring the subagent's state up to date with a record that has just been read."""


class Metering(ABC):
    @abstractmethod
    def meter(self, path: str) -> Meter[Any]: ...

    @abstractmethod
    def files(self, home: str) -> Iterable[RecordFile]:
        """List every record in a config folder that may hold a call, subagents' included."""

    def identity(self, path: str) -> str:
        """Return what tells a record from all others, and stays the same when it moves."""
        return os.path.basename(path)

    def stored_records(self, path: str) -> Iterable[Record] | None:
        """Return all the records of a conversation that is in a database, or None for a file."""
        return None

    def relatives(self, home: str, record: str, *, again: bool) -> Iterator[str | None]:
        """Yield the files of a conversation's subagents, and None for each other file examined.

        `again` asks only for the files that `RecordFacts.relatives` would not name.
        """
        return iter(())


def seconds(timestamp: Timestamp) -> float:
    return timestamp.timestamp() if isinstance(timestamp, datetime) else 0


def calls_in(record: Record, meter: Meter[Any]) -> Calls:
    """Read a record that has already been parsed."""
    try:
        return meter.read(msgspec.convert(record, meter.line_type))
    except ValueError:
        return UNKNOWN_CALL


def files_under(folder: str, *patterns: str) -> Iterator[RecordFile]:
    """List the files that match. Only those that end in `.jsonl` can be read."""
    for pattern in patterns:
        for path in glob.iglob(os.path.join(glob.escape(folder), pattern), recursive=True):
            with contextlib.suppress(OSError):
                if stat.S_ISREG((found := os.stat(path)).st_mode):
                    yield RecordFile(path, found.st_size, found.st_mtime, path.endswith(".jsonl"))
