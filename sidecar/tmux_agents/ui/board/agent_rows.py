"""The board's list of agents. The narrower it is, the fewer of the monitor's columns it has."""

from __future__ import annotations

import os
from collections.abc import Mapping, Sequence

from tmux_agents.client.observer import OverviewRow
from tmux_agents.core.states import State
from tmux_agents.core.text import one_line, width
from tmux_agents.features.worktrees.tracking.checkout_status import CheckoutStatus, status_of
from tmux_agents.ui.board.checkout_text import changes_width, marks, totals_text
from tmux_agents.ui.board.frame import Line, Target
from tmux_agents.ui.monitor.table import (
    HEAD,
    LOOKS,
    Cells,
    Columns,
    cells_of,
    lifespan,
    state_shown,
)
from tmux_agents.ui.tables import age

# Each column, and the least width of the board that has it.
_COLUMNS = {
    "NAME": 0,
    "STATE": 0,
    "FOR": 60,
    "CHANGES": 60,
    "CWD": 100,
    "MODEL": 140,
    "TOKENS": 140,
    "NOW": 0,
}
# On a narrower board, the state is only its mark, and the changes are a part of NOW.
_STATE_IN_WORDS = 60
_STATE_WIDTH = len("✓ complete")


def agent_lines(
    rows: Sequence[OverviewRow],
    chosen: str | None,
    cells: int,
    longest_name: int,
    checkouts: Mapping[str, CheckoutStatus],
) -> list[Line]:
    """The columns fit `longest_name`, every state and every total, so that they stay in place."""
    in_words = cells >= _STATE_IN_WORDS
    least = {
        "NAME": longest_name,
        "STATE": _STATE_WIDTH if in_words else 1,
        "FOR": 3,
        "CHANGES": max(map(changes_width, checkouts.values()), default=0),
    }
    names = [name for name, needs in _COLUMNS.items() if cells >= needs]
    if in_words and not least["CHANGES"]:
        names.remove("CHANGES")
    table = [_cells(row, status_of(row.agent, checkouts), names, in_words=in_words) for row in rows]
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


def _cells(
    row: OverviewRow, status: CheckoutStatus, names: Sequence[str], *, in_words: bool
) -> Cells:
    agent, state = row.agent, state_shown(row.agent)
    cells = dict(zip(HEAD, cells_of(row), strict=True), FOR=age(agent.since))
    is_lost = state is State.EXITED and agent.reason == "lost"
    word = f" {'lost' if is_lost else state}" if in_words else ""
    cells["STATE"] = LOOKS[state][0] + word + ("!" if agent.attention else "")
    totals, marked = totals_text(status), marks(agent, status)
    cells["CHANGES"] = " ".join(filter(None, (totals, marked)))
    # On a narrow board, what an agent asks needs the room more than its totals do.
    now = [] if in_words else [marked, "" if row.dialog else totals]
    now += [f"»{agent.queued}" if agent.queued else ""]
    if state is State.EXITED:
        now += ["lost" if is_lost and not in_words else ""]
        is_gone = agent.worktree and not agent.host and not os.path.isdir(agent.worktree.path)
        now += ["(worktree gone)" if is_gone else "", agent.place, lifespan(agent)]
    else:
        now.append(row.dialog.summary if row.dialog and row.dialog.summary else cells["NOW"])
    cells["NOW"] = one_line(" ".join(filter(None, now)))
    return tuple(cells[name] for name in names)
