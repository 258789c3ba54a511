"""Counts each call once, prices it, and adds it to its row."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

from tmux_agents.agents.metering import ModelCall
from tmux_agents.features.usage.prices import Rates

_Group = TypeVar("_Group")
_COUNTS = attrgetter("input", "cached", "output", "written", "written_for_an_hour", "web_searches")


@dataclass
class Total:
    calls: int = 0
    # This includes `cached` and `cache_write`.
    input: int = 0
    cached: int = 0
    cache_write: int = 0
    output: int = 0
    dollars: float = 0.0
    # The tokens of models that have no known price.
    unpriced: int = 0

    def add(self, other: Total) -> None:
        self.calls += other.calls
        self.input += other.input
        self.cached += other.cached
        self.cache_write += other.cache_write
        self.output += other.output
        self.dollars += other.dollars
        self.unpriced += other.unpriced

    def as_json(self) -> dict[str, float | None]:
        tokens = self.input + self.output
        return {
            "input": self.input,
            "cached": self.cached,
            "cache_write": self.cache_write,
            "output": self.output,
            "total": tokens,
            "calls": self.calls,
            "cost": None if 0 < tokens == self.unpriced else round(self.dollars, 8),
            "unpriced": self.unpriced,
        }


def each_call_once(
    groups: Iterable[tuple[_Group, Sequence[ModelCall]]],
) -> Iterator[tuple[_Group, Sequence[ModelCall]]]:
    """Of the calls that have one key, keep the largest, and of equal ones the first."""
    listed, kept = list(groups), dict[str | None, ModelCall]()
    for _, calls in listed:
        for call in calls:
            # A reply that was still being written has a smaller count.
            before = kept.setdefault(call.key, call)
            if before is not call and call.usage.total > before.usage.total:
                kept[call.key] = call
    for group, calls in listed:
        yield group, [call for call in calls if kept[call.key] is call or call.key is None]


def total_of(calls: Sequence[ModelCall], tiers: Sequence[Rates]) -> Total:
    """Add up calls of one model. The size of each one's input decides which rates it has."""
    if not calls:
        return Total()
    columns = list(zip(*map(_COUNTS, calls), strict=True))
    given, cached, made, written, for_an_hour, searches = map(sum, columns)
    total = Total(len(calls), given, cached, written, made)
    if not tiers:
        total.unpriced = given + made
        return total
    rates = next(each for each in tiers if max(columns[0]) > each.above)
    if min(columns[0]) <= rates.above:
        total = total_of([call for call in calls if call.input > rates.above], tiers)
        total.add(total_of([call for call in calls if call.input <= rates.above], tiers))
        return total
    total.dollars = (
        max(0, given - cached - written) * rates.input
        + cached * rates.cache_read
        + max(0, written - for_an_hour) * rates.cache_write
        + for_an_hour * rates.cache_write_1h
        + made * rates.output
        + searches * rates.web_search
    )
    return total
