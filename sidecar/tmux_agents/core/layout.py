"""Types for tmux's panes, sessions and clients, including which panes a client shows."""

from __future__ import annotations

from dataclasses import dataclass

# Someone who pressed a key this recently may be about to press another.
TYPING = 3
# Someone who has pressed no key for this long may have left the room.
RECENTLY = 60
# The start of the name of a session through which another host's tmux shows one of our agents.
VIEW_SESSION = "~view-"


@dataclass(frozen=True)
class Place:
    """Where a pane is, in terms that a later tmux server can use to make that place again."""

    # Of a window's several sessions, this is the oldest. Its name is as tmux prints it.
    session: str
    group: str | None
    # The window's id, which tells only which panes shared it.
    window: str
    index: int
    # This is None while tmux names the window itself.
    name: str | None
    # The id of the agent that we named the window for, though the user may have renamed it since.
    owner: str | None
    pane_index: int


@dataclass(frozen=True)
class Pane:
    id: str
    window: str
    # A pane has several sessions if its window is linked or the sessions are grouped.
    sessions: tuple[str, ...]
    pid: int
    tty: str
    dead: bool
    active: bool
    window_active: bool
    zoomed: bool
    activity: int
    ignored: bool
    # The report and attention options as a format expands them, so they may be inherited.
    reported: str
    place: Place | None = None

    @property
    def standing(self) -> tuple[object, ...]:
        """Return the fields that say where the pane is and what runs in it."""
        return self.window, self.sessions, self.pid, self.tty, self.dead, self.ignored, self.place


@dataclass(frozen=True)
class Session:
    id: str
    name: str
    attention: bool
    group: str | None = None


@dataclass(frozen=True)
class Client:
    name: str
    session: str
    window: str
    pane: str
    zoomed: bool
    focused: bool
    activity: int
    width: int
    height: int
    key_table: str
    # It is a pane of another host's tmux. Only that host knows whether anyone is looking at it.
    is_view: bool = False

    def is_present(self, now: float) -> bool:
        return self.focused and not self.is_view and abs(now - self.activity) < RECENTLY

    def types_into(self, pane: Pane) -> bool:
        """A view has an active pane of its own, and tmux does not say which."""
        return self.pane == pane.id or (self.is_view and self.window == pane.window)

    def shows(self, pane: Pane) -> bool:
        return self.pane == pane.id or (self.window == pane.window and not self.zoomed)
