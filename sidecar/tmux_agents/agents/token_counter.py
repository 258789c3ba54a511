"""Counts an agent's tokens by reading each file of this launch from its start, in slices."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from tmux_agents.agents.metering import Meter, Metering, Subagent, calls_in
from tmux_agents.core.tokens import Tally, Tokens, Usage
from tmux_agents.host.json_lines import SLICE, JsonLines

_SEARCHED_AT_ONCE = 20
# A few milliseconds of parsing, which is as long as a badge may have to wait for a backlog.
_STEP = 1 << 17


@dataclass
class _File:
    lines: JsonLines
    meter: Meter[Any]
    tally: Tally
    cut: bool = False


class TokenCounter:
    def __init__(
        self, metering: Metering, home: str, launched: float, lines: type[JsonLines] = JsonLines
    ) -> None:
        self._metering, self._home, self._launched = metering, home, launched
        self._lines = lines
        self._seen: dict[int, Usage] = {}
        # A file can move to another folder, so these go by its identity.
        self._files: dict[str, _File] = {}
        self._unread: dict[str, None] = {}
        self._roots: set[str] = set()
        self._searches: dict[str, Iterator[str | None]] = {}

    @property
    def behind(self) -> bool:
        return bool(self._unread or self._searches)

    def follow(self, conversations: Iterable[str], others: Iterable[str] = ()) -> None:
        """Queue all known files to be read again, and add any of these that are new.

        Of the paths that one conversation's file has had, the last is used.
        """
        records = {self._metering.identity(record): record for record in conversations}.values()
        for record in records:
            search = self._metering.relatives(self._home, record, again=record in self._roots)
            self._searches.setdefault(record, search)
            self._roots.add(record)
        for path in (*records, *others):
            self._open(path)
        self._unread |= dict.fromkeys(self._files)

    def step(self) -> None:
        """Do a bounded piece of the work that `follow` has queued."""
        for record, search in list(self._searches.items())[:1]:
            for _ in range(_SEARCHED_AT_ONCE):
                path = next(search, "")
                if path == "":
                    del self._searches[record]
                    break
                if path:
                    self._open(path)
        for name in list(self._unread):
            grew = self._read(self._files[name])
            if not self._files[name].lines.behind:
                del self._unread[name]
            if grew >= _STEP:
                return

    def tokens(self, *, lost: bool = False) -> Tokens:
        """Return the totals. `lost` says that the agent has had turns that no file holds."""
        files = self._files.values()
        if not any(file.lines.offset for file in files):
            return Tokens()
        used = sum((file.tally.launch for file in files), Usage())
        lifetime = sum(file.tally.lifetime.total for file in files)
        partial = lost or self.behind or any(file.cut or file.lines.incomplete for file in files)
        return Tokens(used.input, used.cached, used.output, used.total, lifetime, partial)

    def subagents(self) -> list[tuple[Subagent, Usage]]:
        """Return the subagents of this launch, each with its own token usage."""
        found = ((file.meter.subagent, file.tally.launch) for file in self._files.values())
        return [(each, used) for each, used in found if each and each.active_at >= self._launched]

    def _open(self, path: str) -> None:
        name = self._metering.identity(path)
        if name not in self._files:
            meter = self._metering.meter(path)
            tally = Tally(self._launched, self._seen)
            self._files[name] = _File(self._lines(path, 0, meter.needles), meter, tally)
        self._files[name].lines.path = path
        self._unread[name] = None

    def _read(self, file: _File) -> int:
        before = file.lines.offset
        records = file.lines.read(_STEP if file.lines.size - before > SLICE else SLICE)
        if file.lines.restarted and file.lines.size < before:
            # The meter stays, since a running total goes on from the part that was cut off.
            file.cut = file.tally.lifetime.total > 0
        elif file.lines.restarted:
            # Calls that are read again are recognised by their keys.
            file.meter, file.cut = self._metering.meter(file.lines.path), False
        for record in records:
            for call in calls_in(record, file.meter):
                file.tally.add(call.at, call.usage, call.key)
            if file.meter.subagent:
                file.meter.follow(file.meter.subagent, record)
        return abs(file.lines.offset - before)
