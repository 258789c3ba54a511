"""The table of agents, fitted to a width."""

from __future__ import annotations

import time
from collections.abc import Mapping, Sequence

from rich.cells import cell_len, set_cell_size
from rich.text import Text

from tmux_agents.client.observer import OverviewRow
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.host_names import host_of, without_host
from tmux_agents.core.states import State
from tmux_agents.core.text import duration, one_line, shorten
from tmux_agents.ui.tables import directory, prospects, tokens_of

Cells = tuple[str, ...]

HEAD = ("NAME", "STATE", "CWD", "UP", "MODEL", "TOKENS", "AGENTS", "NOW")
LOOKS = {
    State.BLOCKED: ("▲", "bold yellow"),
    State.ERROR: ("✗", "bold red"),
    State.COMPLETE: ("✓", "green"),
    State.RUNNING: ("●", "cyan"),
    State.IDLE: ("○", ""),
    State.PAUSED: ("‖", ""),
    State.STARTING: ("…", ""),
    State.UNKNOWN: ("?", ""),
    State.EXITED: ("·", "dim"),
}
_UNAVAILABLE = "n/a"
# The minimum widths of the columns that shrink to make room for NOW.
_NARROWEST = {"NAME": 10, "CWD": 8, "MODEL": 7}
_CURSOR = "> "


def state_shown(agent: AgentInfo) -> State:
    """Return the state whose mark the agent has. A turn that has been seen counts as idle."""
    return State.IDLE if agent.state is State.COMPLETE and not agent.unseen else agent.state


def cells_of(update: OverviewRow) -> Cells:
    agent = update.agent
    exited = agent.state is State.EXITED
    mark = LOOKS[state_shown(agent)][0]
    known = (
        agent.name,
        f"{mark} {agent.state}{'!' if agent.attention else ''}",
        directory(agent.cwd),
        duration((agent.since if exited else time.time()) - agent.started),
        agent.model,
        tokens_of(agent.as_json()),
        _subagents(agent),
    )
    now = f"{without_host(agent.id)[:8]} {lifespan(agent)}" if exited else update.now
    ahead = prospects(agent.resets_at, will_continue=agent.will_continue)
    now = ", ".join(filter(None, (*ahead, now)))
    return (*(one_line(cell or "") or _UNAVAILABLE for cell in known), one_line(now or ""))


def lifespan(agent: AgentInfo) -> str:
    began, ended = time.localtime(agent.started), time.localtime(agent.since)
    until = "%H:%M" if began[:3] == ended[:3] else "%b %d %H:%M"
    return f"{time.strftime('%b %d %H:%M', began)}–{time.strftime(until, ended)}"


def matches(update: OverviewRow, wanted: str) -> bool:
    agent = update.agent
    facts = (agent.name, agent.kind, agent.state, agent.reason, agent.branch, agent.model)
    more = (
        directory(agent.cwd),
        agent.task,
        update.now,
        update.dialog.summary if update.dialog else None,
    )
    text = " ".join(filter(None, (*facts, *more))).casefold()
    # Short words would turn up in ids by chance.
    return all(
        word in text or (len(word) >= 4 and without_host(agent.id).startswith(word))
        for word in wanted.casefold().split()
    )


class Columns:
    """Fits rows to a width. The first two cells are the name and the state, and the last is NOW."""

    def __init__(
        self, rows: Sequence[Cells], room: int, least: Mapping[str, int] | None = None
    ) -> None:
        """`least` names the columns, each with its least width. The default is all of `HEAD`."""
        least = least or {name: len(name) for name in HEAD}
        self._head = head = tuple(least)
        self._gap = " " if room < 100 else "  "
        widths = [
            max([cells, *(cell_len(row[n]) for row in rows)])
            for n, cells in enumerate(least.values())
        ]
        room -= len(_CURSOR) + len(self._gap) * (len(head) - 1)
        spare = {head.index(name): cells for name, cells in _NARROWEST.items() if name in head}
        while room - sum(widths[:-1]) < min(widths[-1], room // 3):
            widest = max(spare, key=lambda column: widths[column] - spare[column])
            if widths[widest] <= spare[widest]:
                break
            widths[widest] -= 1
        self._widths = [*widths[:-1], max(len(head[-1]), room - sum(widths[:-1]))]

    def head(self) -> Text:
        return Text(" " * len(_CURSOR) + self._gap.join(self._fitted(self._head)), "bold")

    def row(self, cells: Cells, state: State, *, selected: bool) -> Text:
        name, shown, *rest = self._fitted(cells)
        return Text.assemble(
            _CURSOR if selected else " " * len(_CURSOR),
            name + self._gap,
            (shown, "" if selected else LOOKS[state][1]),
            self._gap + self._gap.join(rest),
            style="reverse" if selected else "dim" if state is State.EXITED else "",
        )

    def _fitted(self, cells: Cells) -> list[str]:
        return [
            set_cell_size(shorten(cell, width, keep_end=_differs_at_end(name, cell)), width)
            for name, cell, width in zip(self._head, cells, self._widths, strict=True)
        ]


def _differs_at_end(column: str, cell: str) -> bool:
    """The agents of one host all start with its name."""
    return column == "CWD" or (column == "NAME" and host_of(cell) is not None)


def _subagents(agent: AgentInfo) -> str | None:
    if agent.subagents is None:
        return None
    return f"{agent.subagents_running or 0}/{agent.subagents}" if agent.subagents else "0"
