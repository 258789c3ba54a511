"""Words a checkout's changes, its overlaps and the agents that share it."""

from __future__ import annotations

from collections.abc import Iterator

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.text import counted, first_few, one_line
from tmux_agents.features.worktrees.tracking.checkout_status import CheckoutStatus
from tmux_agents.ui.monitor.details import Section

_OVERLAP, _SHARED = "⇄", "⇉"
_FILES_IN_DETAILS = 50


def totals_text(status: CheckoutStatus) -> str:
    return str(status.changes) if status.changes and status.changes.files else ""


def marks(agent: AgentInfo, status: CheckoutStatus) -> str:
    return _OVERLAP * bool(status.overlaps) + _SHARED * bool(status.others_than(agent))


def changes_width(status: CheckoutStatus) -> int:
    """Return how many cells its totals and its marks can take in a row."""
    signs = "x" * (bool(status.overlaps) + bool(status.shared_by))
    return len(f"{totals_text(status)} {signs}".strip())


def clash_texts(agent: AgentInfo, status: CheckoutStatus) -> list[str]:
    """Name the other agents, and each overlap. The names come early, for a narrow board."""
    texts = [
        f"{_OVERLAP} {one_line(each.branch)}: {first_few(each.files)}" for each in status.overlaps
    ]
    others = status.others_than(agent)
    return [f"{_SHARED} {first_few(others)}: same checkout"] * bool(others) + texts


def changes_in_words(status: CheckoutStatus) -> str | None:
    if status.changes is None:
        return None
    count = status.changes.files
    return f"{status.changes} in {counted(count, 'file')}" if count else "no changes"


def detail_sections(agent: AgentInfo, status: CheckoutStatus) -> Iterator[Section]:
    if totals_text(status):
        base = agent.worktree and agent.worktree.base
        yield "Changes", [f"{changes_in_words(status)}, since {base or 'the last commit'}"]
    if overlaps := status.overlaps:
        yield "Overlaps", [f"{o.branch}: {first_few(o.files, _FILES_IN_DETAILS)}" for o in overlaps]
    if others := status.others_than(agent):
        yield "Shared", [f"its checkout, with {', '.join(others)}"]
