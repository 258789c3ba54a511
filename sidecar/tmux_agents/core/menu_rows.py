"""The rows of the `prefix + A` menu."""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.core import menu_entries
from tmux_agents.core.agent import AgentInfo
from tmux_agents.core.keys import on_key
from tmux_agents.core.menu import RULE, Row
from tmux_agents.core.menu_entries import Entry
from tmux_agents.core.text import place_of, shorten, width


def main_rows(
    entries: Sequence[Entry], agents: Sequence[AgentInfo], problems: Sequence[str], columns: int
) -> list[Row]:
    rows = [Row(f"Warning: {problems[0]}", "!", on_key("problems"))] if problems else []
    for entry in entries:
        if entry.offer:
            rows.append(Row(entry.label, entry.key, on_key("start", entry.id)))
        elif entry.name == menu_entries.AGENTS:
            rows += _agent_rows(agents, columns)
        elif entry.name == menu_entries.RULE:
            rows.append(RULE)
        else:
            rows.append(Row(entry.label, entry.key, menu_entries.FIXED[entry.name][2]))
    return rows


def _agent_rows(agents: Sequence[AgentInfo], columns: int) -> list[Row]:
    names = [shorten(agent.name, max(1, columns // 2)) for agent in agents]
    widest = max(map(width, names), default=0)
    longest = max((len(agent.state) for agent in agents), default=0)
    rows = []
    for name, agent in zip(names, agents, strict=True):
        cells = (
            name + " " * (widest - width(name)),
            agent.state.ljust(longest),
            shorten(place_of(agent.cwd, agent.branch), max(1, columns // 2)),
            agent.task or "",
        )
        rows.append(Row("  ".join(cells), command=on_key("agent", agent.id), numbered=True))
    return rows
