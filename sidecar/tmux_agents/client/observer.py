"""The monitor's client for the sidecar. It only reads, or switches the user's own client."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.conversation import TurnSummary
from tmux_agents.core.known_fields import from_known_fields
from tmux_agents.core.states import Ending, Source, State
from tmux_agents.core.tokens import Tokens
from tmux_agents.host.paths import ServerPaths


@dataclass(frozen=True)
class OverviewRow:
    agent: AgentInfo
    now: str | None


@dataclass(frozen=True)
class SubagentRow:
    """A subagent and its own token usage."""

    name: str
    state: str
    tokens: int


@dataclass(frozen=True)
class Undelivered:
    status: str
    reason: str | None
    sender: str
    preview: str


@dataclass(frozen=True)
class AgentDetails:
    agent: AgentInfo
    now: str | None
    recent: tuple[TurnSummary, ...]
    result: str | None
    context: int | None
    window: int | None
    subagents: tuple[SubagentRow, ...]
    messages: tuple[Undelivered, ...]


class Observer:
    """Queries the sidecar. Any thread may use it, as each request has its own connection."""

    def __init__(self, paths: ServerPaths, client: str | None = None) -> None:
        self._paths, self._client = paths, client

    def overview(self) -> tuple[list[OverviewRow], str | None]:
        """Return the live agents, most urgent first, and the revision of the exited agents.

        The sidecar of an earlier release gives no revision, and lists the exited agents too.
        """
        found = SidecarClient(self._paths).ask("overview", {"live_only": True})
        rows = [OverviewRow(_agent(each), each["now"]) for each in found["agents"]]
        return rows, found.get("history")

    def exited(self, start: int, count: int) -> tuple[list[OverviewRow], int]:
        """Return a page of the exited agents, the latest first, and how many there are in all."""
        found = SidecarClient(self._paths).ask("exited", {"start": start, "count": count})
        return [OverviewRow(_agent(each), None) for each in found["agents"]], found["total"]

    def details(self, agent_id: str) -> AgentDetails:
        found = SidecarClient(self._paths).ask("details", {"id": agent_id})
        return AgentDetails(
            _agent(found["agent"]),
            found["now"],
            tuple(
                TurnSummary(w["at"], Ending(w["ending"]), w["prompt"], w["result"])
                for w in found["recent"]
            ),
            found["result"],
            found["context"]["used"],
            found["context"]["window"],
            tuple(SubagentRow(c["name"], c["state"], c["tokens"]) for c in found["subagents"]),
            tuple(
                Undelivered(m["status"], m["reason"], m["from"], m["preview"])
                for m in found["messages"]
            ),
        )

    def screen(self, agent_id: str) -> str | None:
        screen: str | None = SidecarClient(self._paths).ask("screen", {"id": agent_id})["screen"]
        return screen

    def watch(self, on_change: Callable[[], None]) -> None:
        """Call `on_change` at every change, across sidecar restarts. Fail when tmux exits."""
        SidecarClient(self._paths).ask("watch", timeout=None, on_item=lambda _: on_change())

    def go_to(self, agent_id: str) -> None:
        SidecarClient(self._paths).ask("go", {"target": agent_id, "client": self._client})


def _agent(found: dict[str, Any]) -> AgentInfo:
    state, source = State(found["state"]), Source(found["source"])
    tokens = from_known_fields(Tokens, found["tokens"])
    return from_known_fields(AgentInfo, found, state=state, source=source, tokens=tokens)
