"""The rows of the `prefix + A` menu."""

from __future__ import annotations

from collections.abc import Sequence

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.text import shorten, width
from tmux_agents.features.menu.entries import AGENTS, FIXED, SEPARATOR, Entry
from tmux_agents.features.menu.lost_wording import restore_label
from tmux_agents.features.menu.tmux_menu import RULE, Row
from tmux_agents.features.plugin.key_bindings import on_key


def main_rows(
    entries: Sequence[Entry], agents: Sequence[AgentInfo], problems: Sequence[str], columns: int
) -> list[Row]:
    rows = [Row(f"Warning: {problems[0]}", "!", on_key("problems"))] if problems else []
    for entry in entries:
        if entry.offer:
            rows.append(Row(entry.label, entry.key, on_key("start", entry.id)))
        elif entry.is_team:
            rows.append(Row(entry.label, entry.key, on_key("up", entry.id)))
        elif entry.name == AGENTS:
            rows += _agent_rows(agents, columns)
        elif entry.name == SEPARATOR:
            rows.append(RULE)
        else:
            rows.append(Row(entry.label, entry.key, FIXED[entry.name][2]))
    return rows


def lost_rows(lost: Sequence[AgentInfo], others: Sequence[Row]) -> list[Row]:
    """Offer to restore the lost agents. The other rows keep the keys that they always have."""
    if not lost:
        return []
    taken = {row.key for row in others}
    restore, dismiss = (next((k for k in keys if k not in taken), "") for keys in ("RL+", "DZ_"))
    return [
        Row(restore_label([agent.name for agent in lost]), restore, on_key("restore")),
        Row("Dismiss this offer", dismiss, on_key("dismiss-lost")),
        RULE,
    ]


def _agent_rows(agents: Sequence[AgentInfo], columns: int) -> list[Row]:
    names = [shorten(agent.name, max(1, columns // 2)) for agent in agents]
    widest = max(map(width, names), default=0)
    longest = max((len(agent.state) for agent in agents), default=0)
    rows = []
    for name, agent in zip(names, agents, strict=True):
        cells = (
            name + " " * (widest - width(name)),
            agent.state.ljust(longest),
            shorten(agent.place, max(1, columns // 2)),
            agent.task or "",
        )
        rows.append(Row("  ".join(cells), command=on_key("agent", agent.id), numbered=True))
    return rows
