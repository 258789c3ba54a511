"""Keeps each agent's row in its place while states change."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

from tmux_agents.client.observer import OverviewRow
from tmux_agents.core.states import State


class RowOrder:
    def __init__(self) -> None:
        self._ids: list[str] = []

    def reset(self) -> None:
        """Let the next `arrange` take the order that it is given."""
        self._ids = []

    def arrange(
        self, wanted: Sequence[OverviewRow], known: Iterable[OverviewRow], chosen: str | None
    ) -> list[OverviewRow]:
        """Return the rows that were shown before, in the same order, with the new `wanted` ones.

        A row stays for as long as its agent is `known`, even if a filter no longer wants it. A new
        live agent goes after the other live ones, but never above the `chosen` row.
        """
        current = {row.agent.id: row for row in known}
        kept = {key: current[key] for key in self._ids if key in current}
        new = {row.agent.id: row for row in wanted if row.agent.id not in kept}.values()
        rows = list(kept.values())
        fixed = (n for n, row in enumerate(rows, 1) if _is_live(row) or row.agent.id == chosen)
        place = max(fixed, default=0)
        rows[place:place] = filter(_is_live, new)
        rows += (row for row in new if not _is_live(row))
        self._ids = [row.agent.id for row in rows]
        return rows


def _is_live(row: OverviewRow) -> bool:
    return row.agent.state is not State.EXITED
