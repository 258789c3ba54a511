"""Lists the agents that can take a message, and tracks which of them the user has chosen."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.text import one_line, place_of
from tmux_agents.ui.call import Call
from tmux_agents.ui.tables import NO_AGENTS, directory, state_of


@dataclass(frozen=True)
class Recipient:
    """An agent that can take a message. Its text fields but `cwd` are safe to display."""

    id: str
    # For an agent on another host, this is the pane that is attached to it, if there is one.
    pane: str | None
    name: str
    state: str
    place: str
    directory: str
    branch: str
    task: str
    # None if it is unknown, or on another machine.
    cwd: str | None


def list_targets(call: Call) -> list[Recipient]:
    listed = call.sidecar.ask("list", {"views": True})
    return [
        Recipient(
            id=agent["id"],
            pane=agent["pane"] or listed["views"].get(agent["id"]),
            name=one_line(agent["name"]),
            state=one_line(state_of(agent)),
            place=one_line(
                place_of(
                    agent["cwd"], agent["branch"], agent.get("worktree") and agent["repository"]
                )
            ),
            directory=one_line(directory(agent["cwd"])),
            branch=one_line(agent["branch"] or ""),
            task=one_line(agent["task"] or ""),
            cwd=None if agent["remote"] or agent.get("host") else agent["cwd"],
        )
        for agent in listed["agents"]
        if agent["source"] != "report" and agent["state"] != "exited"
    ]


class RecipientList:
    """The list of recipients and the user's selection in it.

    Rows keep their positions and outlast their agents, so that no message changes its target.
    """

    def __init__(self, targets: Sequence[Recipient], preferred: Sequence[str | None]) -> None:
        """Start on the first of `preferred` that is found. It holds agent ids and pane ids."""
        self.rows = list(targets)
        self.marked: set[str] = set()
        self.exited: set[str] = set()
        found = (
            n
            for each in preferred
            for n, t in enumerate(targets)
            if each and each in (t.id, t.pane)
        )
        self.index = next(found, 0)

    @property
    def live(self) -> list[Recipient]:
        return [row for row in self.rows if row.id not in self.exited]

    @property
    def recipients(self) -> list[Recipient]:
        marked = [row for row in self.rows if row.id in self.marked]
        return marked or self.rows[self.index : self.index + 1]

    def directory(self) -> str:
        """Return the recipient's directory. Among several, the selected one counts."""
        if not self.rows:
            raise Failure("not_found", NO_AGENTS)
        selected = self.rows[self.index]
        target = selected if selected in self.recipients else self.recipients[0]
        if target.cwd is None:
            raise Failure("not_found", f"{target.name} has no known directory on this machine")
        return target.cwd

    def refresh(self, targets: Sequence[Recipient]) -> None:
        live = {target.id: target for target in targets}
        self.exited = {row.id for row in self.rows} - set(live)
        self.rows = [live.pop(row.id, row) for row in self.rows] + list(live.values())

    def move(self, steps: int) -> None:
        self.index = (self.index + steps) % max(1, len(self.rows))

    def mark(self) -> None:
        if self.rows:
            self.marked ^= {self.rows[self.index].id}

    def mark_all(self) -> None:
        live = {row.id for row in self.live}
        self.marked = set() if self.marked == live else live

    def ids(self) -> list[str]:
        if not self.rows:
            raise Failure("not_found", NO_AGENTS)
        for target in self.recipients:
            if target.id in self.exited:
                raise Failure("agent_exited", f"{target.name} has exited; choose another agent")
        return [target.id for target in self.recipients]
