"""ModelCall each call once, prices it, and adds it to its row."""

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
        for name, value in vars(other).items():
            setattr(self, name, getattr(self, name) + value)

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
) -> Iterator[tuple[_Group, list[ModelCall]]]:
    """Of the calls that have one key, keep the largest, and of equal ones the first."""
    kept: list[tuple[_Group, dict[object, ModelCall]]] = []
    holders: dict[object, dict[object, ModelCall]] = {}
    for group, calls in groups:
        own: dict[object, ModelCall] = {}
        kept.append((group, own))
        for call in calls:
            key = call.key or object()
            if key in holders:
                # A reply that was still being written has a smaller count.
                before = holders[key][key]
                if call.input + call.output <= before.input + before.output:
                    continue
                del holders[key][key]
            holders[key], own[key] = own, call
    return ((group, list(own.values())) for group, own in kept)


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
