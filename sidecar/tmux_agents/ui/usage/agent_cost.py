"""Puts one agent's cost into words, for its details in the monitor and on the board."""

from __future__ import annotations

from typing import Any

from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.host_names import host_of
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.host.paths import ServerPaths


def describe_cost(paths: ServerPaths, agent_id: str) -> str | None:
    # These are imported late, so that the board opens sooner.
    from tmux_agents.agents.config import load_config
    from tmux_agents.features.usage.agent_report import AgentRecords, report_on_agent

    if host_of(agent_id):
        there = SidecarClient(paths).ask("host_usage", {"target": agent_id}, timeout=None)
        return _both(there["launch"], there["total"]) if there["total"]["cost"] else None
    found = SidecarClient(paths).ask("agent_records", {"target": agent_id})
    whole, launch = report_on_agent(load_config(), from_known_fields(AgentRecords, found))
    unpriced = ", ".join(sorted(whole.unpriced_models))
    no_price = f"no price is known for {unpriced}" if unpriced else ""
    if not whole.rows or whole.total.as_json()["cost"] is None:
        return no_price or None
    said = _both(launch.total.as_json(), whole.total.as_json())
    return "; ".join(filter(None, (said, no_price, "not all was read" if whole.warnings else "")))


def _both(launch: dict[str, Any], lifetime: dict[str, Any]) -> str:
    from tmux_agents.ui.usage.table import money

    return f"{money(launch)} this launch, {money(lifetime)} lifetime, at list prices"
