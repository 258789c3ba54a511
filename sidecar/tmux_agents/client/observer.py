"""The monitor's client for the sidecar. It only reads, or switches the user's own client."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.agent_info import AgentInfo, agent_info_of
from tmux_agents.core.dialog import Dialog
from tmux_agents.core.states import Ending
from tmux_agents.host.paths import ServerPaths

if TYPE_CHECKING:
    from tmux_agents.core.conversation import TurnSummary


@dataclass(frozen=True)
class OverviewRow:
    agent: AgentInfo
    now: str | None
    dialog: Dialog | None = None
    # The ids that the dialog had before someone typed in it.
    earlier_dialogs: tuple[str, ...] = ()
    # The pane that is attached to it, if it is on another host.
    view: str | None = None


@dataclass(frozen=True)
class PaneScreen:
    agent_id: str
    # With its colours. It is None for an agent that has exited, or whose pane is never read.
    text: str | None
    # The column and the row, if the cursor shows.
    cursor: tuple[int, int] | None = None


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


class ScreenStream:
    """One agent's screen, each time that it changes."""

    def __init__(self, paths: ServerPaths, agent_id: str, *, typing: bool) -> None:
        self._sidecar, self._agent_id, self._typing = SidecarClient(paths), agent_id, typing

    def read(self, on_screen: Callable[[PaneScreen], None]) -> None:
        """Go on across sidecar restarts, until the agent has no screen or `close` is called."""

        def on_item(item: dict[str, Any]) -> None:
            cursor = (item["cursor"][0], item["cursor"][1]) if item["cursor"] else None
            on_screen(PaneScreen(self._agent_id, item["screen"], cursor))

        request = {"id": self._agent_id, "typing": self._typing}
        self._sidecar.ask("follow_screen", request, timeout=None, on_item=on_item)

    def close(self) -> None:
        self._sidecar.abort()


class Observer:
    """Queries the sidecar. Any thread may use it, as each request has its own connection."""

    def __init__(self, paths: ServerPaths, client: str | None = None) -> None:
        self._paths, self._client = paths, client

    def overview(self) -> tuple[list[OverviewRow], str | None]:
        """Return the live agents, most urgent first, and the revision of the exited agents.

        The sidecar of an earlier release gives no revision, and lists the exited agents too.
        """
        found = SidecarClient(self._paths).ask("overview", {"live_only": True, "dialogs": True})
        return [_live_row(each) for each in found["agents"]], found.get("history")

    def exited(self, start: int, count: int) -> tuple[list[OverviewRow], int]:
        """Return a page of the exited agents, the latest first, and how many there are in all."""
        found = SidecarClient(self._paths).ask("exited", {"start": start, "count": count})
        return [OverviewRow(agent_info_of(each), None) for each in found["agents"]], found["total"]

    def details(self, agent_id: str) -> AgentDetails:
        # This import takes a tenth of the time in which the board opens.
        from tmux_agents.core.conversation import TurnSummary

        found = SidecarClient(self._paths).ask("details", {"id": agent_id, "at_once": True})
        return AgentDetails(
            agent_info_of(found["agent"]),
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

    def screen_stream(self, agent_id: str, *, typing: bool) -> ScreenStream:
        return ScreenStream(self._paths, agent_id, typing=typing)

    def watch(self, on_change: Callable[[], None]) -> None:
        """Call `on_change` at every change, across sidecar restarts. Fail when tmux exits."""
        SidecarClient(self._paths).ask("changes", timeout=None, on_item=lambda _: on_change())

    def go_to(self, agent_id: str) -> None:
        SidecarClient(self._paths).ask("go", {"target": agent_id, "client": self._client})


def _live_row(found: dict[str, Any]) -> OverviewRow:
    earlier = tuple(found.get("earlier_dialogs", ()))
    dialog = Dialog.from_json(found["dialog"]) if found.get("dialog") else None
    return OverviewRow(agent_info_of(found), found["now"], dialog, earlier, found.get("view"))
