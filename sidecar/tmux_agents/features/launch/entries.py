"""Rules for starting several kinds or presets with one `spawn`, as in `claude,codex`."""

from __future__ import annotations

import uuid
from collections import Counter
from collections.abc import Sequence

from tmux_agents.core.errors import Failure

# Adding this changes every digit, and a message's id is made from the first few.
_STEP = 0x9E3779B97F4A7C15F39CC0605CEDC835


def entries_in(what: str) -> list[str]:
    entries = [entry.strip() for entry in what.split(",")]
    if entries[1:] and not all(entries):
        raise Failure("usage", f"{what!r} has an empty entry; write a list such as claude,codex")
    return entries


def agent_ids(first: uuid.UUID, count: int) -> list[uuid.UUID]:
    """Derive each agent's id from the request's, so that a retry finds what it began."""
    return [uuid.UUID(int=(first.int + n * _STEP) % 2**128, version=4) for n in range(count)]


def numbered(names: Sequence[str | None]) -> list[str | None]:
    """Add a number to each name that several of the agents would have."""
    seen: Counter[str | None] = Counter()
    result = []
    for name in names:
        seen[name] += 1
        result.append(f"{name}-{seen[name]}" if name and names.count(name) > 1 else name)
    return result
