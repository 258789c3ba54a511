"""Works out which windows the lost agents had, and how to name their sessions and windows again."""

from __future__ import annotations

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from tmux_agents.core.layout import Pane, Place, Session
from tmux_agents.core.names import window_name_for
from tmux_agents.core.worktree_info import WorktreeInfo

_ESCAPE = re.compile(r"\\([0-3][0-7]{2}|.)")
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))


@dataclass(frozen=True)
class Returning:
    """A lost agent that is about to start again."""

    id: str
    name: str
    cwd: str
    # The id and the name that it had, and where it was on which tmux server.
    old_id: str
    old_name: str
    server: str
    place: Place
    worktree: WorktreeInfo | None = None

    @property
    def old_window(self) -> tuple[str, str]:
        """Window ids repeat from one server to the next."""
        return self.server, self.place.window


def by_window(agents: Iterable[Returning]) -> list[list[Returning]]:
    """Group the agents that shared a window. Windows and panes are in the order that they had."""
    windows: dict[tuple[str, str], list[Returning]] = {}
    for agent in sorted(agents, key=lambda each: (each.place.index, each.place.pane_index)):
        windows.setdefault(agent.old_window, []).append(agent)
    return list(windows.values())


def window_name(agents: Sequence[Returning]) -> tuple[str | None, Returning | None]:
    """Return the name for these agents' window, and the agent that it is named for, if any.

    With no name, tmux names the window.
    """
    place = agents[0].place
    for agent in agents:
        if was_named_for(agent.place, agent.old_id, agent.old_name, agent.worktree):
            return window_name_for(agent.name, agent.worktree), agent
    return place.name, None


def was_named_for(place: Place, agent_id: str, name: str, worktree: WorktreeInfo | None) -> bool:
    """Whether the window still had our name for this agent, or an earlier release's."""
    # tmux puts a backslash before a `$`.
    called = (place.name or "").replace("\\", "")
    return place.owner == agent_id and called in (window_name_for(name, worktree), name)


def session_for(place: Place, sessions: Iterable[Session]) -> Session | None:
    """Find the session of that name, or else one of its group, which has the same windows."""
    there = list(sessions)
    named = [each for each in there if each.name == place.session]
    grouped = [each for each in there if place.group and place.group in (each.group, each.name)]
    return next(iter(named + grouped), None)


def can_join(window_panes: Sequence[Pane], mates: Iterable[str]) -> bool:
    """Whether a window holds only these panes. A split would also end the user's zoom."""
    own = set(mates)
    return all(pane.id in own and not pane.zoomed for pane in window_panes)


def as_typed(session_name: str) -> str:
    """Undo tmux's escaping of a session's name, which it would otherwise escape a second time."""

    def plain(found: re.Match[str]) -> str:
        if len(found[1]) == 1:
            return _CONTROLS.get(found[1], found[1])
        return bytes([int(found[1], 8)]).decode(errors="surrogateescape")

    return _ESCAPE.sub(plain, session_name)
