"""Types for adding up token usage. `input` always includes `cached`."""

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


@dataclass(frozen=True)
class Tokens:
    """The `tokens` of an AGENT: this launch's usage with subagents, and the lifetime total."""

    input: int | None = None
    cached: int | None = None
    output: int | None = None
    total: int | None = None
    lifetime_total: int | None = None
    # True if part of the usage could not be read, or has not been read yet.
    partial: bool | None = None


class Tally:
    """The token totals of one file. An agent's files share `seen`, as they can repeat calls."""

    def __init__(self, launched: float, seen: dict[int, Usage]) -> None:
        self._launched, self._seen = launched, seen
        self.launch = self.lifetime = Usage()

    def add(self, at: float, new: Usage, key: str | None) -> None:
        """Add one model call. Of the calls that have the same `key`, the largest counts."""
        if key is not None:
            before = self._seen.get(hash(key), Usage())
            if new.total <= before.total:
                return
            self._seen[hash(key)], new = new, new - before
        self.lifetime += new
        if at >= self._launched:
            self.launch += new
