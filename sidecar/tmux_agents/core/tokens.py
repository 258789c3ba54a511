"""Token sums. `input` includes `cached`."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Usage:
    input: int = 0
    cached: int = 0
    output: int = 0

    @property
    def total(self) -> int:
        return self.input + self.output

    def __add__(self, other: Usage) -> Usage:
        return Usage(
            self.input + other.input, self.cached + other.cached, self.output + other.output
        )

    def __sub__(self, other: Usage) -> Usage:
        return Usage(
            self.input - other.input, self.cached - other.cached, self.output - other.output
        )


@dataclass(frozen=True, slots=True)
class ModelCall:
    """One model call. With a `key`, it may be recorded again: the largest count then stands."""

    at: float
    usage: Usage
    key: str | None = None


@dataclass(frozen=True)
class Tokens:
    """The `tokens` of an AGENT: this launch, subagents included, and then its lifetime."""

    input: int | None = None
    cached: int | None = None
    output: int | None = None
    total: int | None = None
    lifetime_total: int | None = None
    # Something was not read, or not yet.
    partial: bool | None = None


class Tally:
    """One file's share. `seen` is common to an agent's files, which can repeat each other."""

    def __init__(self, launched: float, seen: dict[int, Usage]) -> None:
        self._launched, self._seen = launched, seen
        self.launch = self.lifetime = Usage()

    def add(self, call: ModelCall) -> None:
        new = call.usage
        if call.key is not None:
            before = self._seen.get(hash(call.key), Usage())
            if new.total <= before.total:
                return
            self._seen[hash(call.key)], new = new, new - before
        self.lifetime += new
        if call.at >= self._launched:
            self.launch += new
