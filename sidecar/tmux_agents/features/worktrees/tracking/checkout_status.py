"""What the board shows of a checkout: its changes, its overlaps, and who shares it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.host_names import on_host
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.core.states import State
from tmux_agents.core.worktree_info import ChangeTotals
from tmux_agents.features.worktrees.tracking.overlaps import Overlap


@dataclass(frozen=True)
class CheckoutStatus:
    # This is None until git has been asked.
    changes: ChangeTotals | None = None
    overlaps: tuple[Overlap, ...] = ()
    # The names of the live agents that have worked in it, if there are several.
    shared_by: tuple[str, ...] = ()

    def others_than(self, agent: AgentInfo) -> list[str]:
        """Name the agents that this one shares the checkout with."""
        is_one = agent.state is not State.EXITED and agent.name in self.shared_by
        return [name for name in self.shared_by if name != agent.name] if is_one else []


def checkout_root(agent: AgentInfo) -> str | None:
    return agent.worktree_key or (agent.repository and on_host(agent.host, agent.repository))


def status_of(agent: AgentInfo, by_root: Mapping[str, CheckoutStatus]) -> CheckoutStatus:
    """The changes in a main checkout are no longer those of an agent that has exited."""
    is_over = agent.state is State.EXITED and agent.worktree is None
    return by_root.get("" if is_over else checkout_root(agent) or "", CheckoutStatus())


def parse_statuses(by_root: Mapping[str, Any]) -> dict[str, CheckoutStatus]:
    return {
        root: CheckoutStatus(
            found["changes"] and from_known_fields(ChangeTotals, found["changes"]),
            tuple(Overlap(each["branch"], tuple(each["files"])) for each in found["overlaps"]),
            tuple(found["shared_by"]),
        )
        for root, found in by_root.items()
    }
