"""Records how an agent was started, which is what is needed to resume it."""

from __future__ import annotations

from dataclasses import dataclass

from tmux_agents.core.layout import Place


@dataclass(frozen=True)
class Origin:
    """Records how an agent was started.

    The config folder is the only environment value kept, since the others may be secrets.
    """

    # Whether we launched it; only then do we answer its update menu.
    launched: bool = False
    # For a remote agent: how it is reached, and whether the user has adopted it.
    remote: str | None = None
    adopted: bool = False
    # Whether its launch line adds our MCP server.
    with_tools: bool = False
    preset: str | None = None
    role: str | None = None
    # The team that it was started for, and its entry in that team's `agents`, both in lower case.
    team: str | None = None
    member: str | None = None
    team_directory: str | None = None
    # The config folder, if an environment variable chose it.
    home: str | None = None
    # Its launch line's flags that set what it may do, and the model as it was named there.
    kept: tuple[str, ...] = ()
    model: str | None = None
    # Its other flags that are safe to store, and the names of those that are not.
    flags: tuple[tuple[str, ...], ...] = ()
    withheld: tuple[str, ...] = ()
    conversation: str | None = None
    resumed_from: str | None = None
    forked_from: str | None = None
    # The conversation that a hook last named, and its file.
    tied: str | None = None
    tied_path: str | None = None
    # The files of the conversations that it has had, the current one last.
    records: tuple[str, ...] = ()
    # The agent that spawned it.
    parent: str | None = None
    # A later tmux server needs these if this one dies before the agent is seen to exit.
    last_conversation: str | None = None
    last_seen: float | None = None
    ending: bool = False
    place: Place | None = None
    # It was lost, and the summary and the menu no longer offer to restore it.
    dismissed: bool = False


@dataclass(frozen=True)
class PendingLaunch:
    """Reserves an id and a name for an agent that is being launched."""

    id: str
    name: str
    kind: str
    origin: Origin
    pane: str | None = None
    # The pane existed before the launch, so a failed launch leaves it open.
    borrowed: bool = False
