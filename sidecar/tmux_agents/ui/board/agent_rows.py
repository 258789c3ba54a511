"""The board's list of agents. The narrower it is, the fewer of the monitor's columns it has."""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.client.observer import OverviewRow
from tmux_agents.core.text import one_line, width
from tmux_agents.ui.board.frame import Line, Target
from tmux_agents.ui.monitor.table import HEAD, Cells, Columns, cells_of, state_shown
from tmux_agents.ui.tables import age

# Each column, and the least width of the board that has it.
_COLUMNS = {"NAME": 0, "STATE": 0, "FOR": 60, "CWD": 100, "MODEL": 140, "TOKENS": 140, "NOW": 0}
# On a narrower board, the state is only its mark.
_STATE_IN_WORDS = 60
_STATE_WIDTH = len("✓ complete")


def agent_lines(
    rows: Sequence[OverviewRow], chosen: str | None, cells: int, longest_name: int
) -> list[Line]:
    """The columns fit `longest_name` and every state, so that they stay in place."""
    names = [name for name, least in _COLUMNS.items() if cells >= least]
    table = [_cells(row, names, in_words=cells >= _STATE_IN_WORDS) for row in rows]
    least = {
        "NAME": longest_name,
        "STATE": _STATE_WIDTH if cells >= _STATE_IN_WORDS else 1,
        "FOR": 3,
    }
    columns = Columns(table, cells, {name: least.get(name, 0) for name in names})
    return [
        Line(
            columns.row(each, state_shown(row.agent), selected=row.agent.id == chosen),
            [Target(item=row.agent.id)],
        )
        for row, each in zip(rows, table, strict=True)
    ]


def longest_name(rows: Sequence[OverviewRow]) -> int:
    return max((width(row.agent.name) for row in rows), default=0)


def _cells(row: OverviewRow, names: Sequence[str], *, in_words: bool) -> Cells:
    cells = dict(zip(HEAD, cells_of(row), strict=True), FOR=age(row.agent.since))
    if row.dialog and row.dialog.summary:
        cells["NOW"] = one_line(row.dialog.summary)
    if not in_words:
        cells["STATE"] = cells["STATE"][0] + ("!" if row.agent.attention else "")
    return tuple(cells[name] for name in names)
