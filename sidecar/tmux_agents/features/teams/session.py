"""A team's tmux session, and the panes that its members get there.

It only adds panes, in the background. It splits or lays out no window that has a pane of the
user's. Every method runs tmux, so call it in a thread.
"""

from __future__ import annotations

import contextlib
import os
from collections.abc import Sequence
from typing import NamedTuple

from tmux_agents.agents.team_settings import WINDOWS, Team
from tmux_agents.core.errors import Failure
from tmux_agents.core.quoting import command
from tmux_agents.core.tmux_options import assign
from tmux_agents.features.launch.launcher import PaneTarget
from tmux_agents.host import panes
from tmux_agents.host.tmux import Tmux

# A session has this option, so that it is still the team's when the user has renamed it.
_TEAM = "@agent-team"
# A member's pane has this option. Its value is `TEAM/MEMBER` if the agent never came up there.
_MEMBER, _OPENED = "@agent-member", "opened"
_PANE = (
    "#{pane_id} #{window_id} #{session_id} #{window_active}#{window_zoomed_flag}#{pane_dead} "
    f"#{{{_TEAM}}} #{{{_MEMBER}}} #{{session_name}}"
)
# With tmux's default size of the main pane, the others would get one cell in a small window.
_MAIN_PANE = {"main-vertical": ("width", 80, 120), "main-horizontal": ("height", 24, 40)}
# In a smaller pane, Claude Code or Codex does not show its composer whole, and gets no prompt.
_FEWEST_COLUMNS, _FEWEST_LINES = 20, 8
# A session that nobody looks at yet would get tmux's default size, which few agents fit in.
_DEFAULT_SIZE, _ROOMY_SIZE = "80x24", (200, 50)


class _Pane(NamedTuple):
    id: str
    window: str
    session: str
    # Whether its window is the one that its session shows.
    is_shown: bool
    is_zoomed: bool
    is_dead: bool
    team: str
    mark: str
    session_name: str


class TeamSession:
    def __init__(self, tmux: Tmux, team: Team, size: tuple[int, int] | None) -> None:
        self._tmux, self._team, self._size = tmux, team, size
        self._label = f"team-{team.key}"
        self._made: str | None = None
        # Each member's pane.
        self.members: dict[str, str] = {}

    def directory(self, here: str, of_members: str | None) -> str:
        """Return the team's directory. A team without a fixed one stays where it began."""
        cwd = self._team.cwd or ""
        if not os.path.isabs(cwd):
            if of_members:
                return of_members
            for pane in self._panes():
                if pane.team == self._team.key:
                    return self._tmux.run("display-message", "-pt", pane.id, "#{session_path}")
        return os.path.realpath(os.path.join(here, cwd))

    def close_empty_panes(self) -> None:
        """Close the panes that a sidecar opened for this team just before it died."""
        if not self._team.mistakes:
            panes.close_labelled(self._tmux, self._label)

    def open_pane(self, member: str, window_name: str, directory: str) -> PaneTarget:
        """Open an empty pane for a member. `window_name` is for a window of its own."""
        is_alone = self._team.layout == WINDOWS
        name = window_name if is_alone else self._team.name
        try:
            pane = self._open(member, name, directory)
        except Failure:
            # The session may have just ended, with a member that failed to start.
            pane = self._open(member, name, directory)
        self.members[member] = pane
        self._tmux.batch([assign(pane, _MEMBER, _OPENED)])
        return PaneTarget(pane, opened=True, window_name=name if is_alone else None)

    def mark_late(self, member: str) -> None:
        """Note that a member's command still runs, although no agent has come up in time."""
        with contextlib.suppress(Failure):
            self._tmux.batch([assign(self.members[member], _MEMBER, f"{self._team.key}/{member}")])

    def late_panes(self) -> dict[str, str]:
        """Map the members that were marked as late to their panes, while those live."""
        marks = {f"{self._team.key}/{member}": member for member in self._team.agents}
        return {marks[p.mark]: p.id for p in self._panes() if p.mark in marks and not p.is_dead}

    def destination(self) -> tuple[str | None, str | None]:
        """Return the session that the team is in, and the target that takes a client to the team.

        That is the session itself if it shows a member, so that its active pane stays active.
        """
        everything = self._panes()
        own = self._own_session(everything)
        order = [self.members.get(member) for member in self._team.agents]
        found = [pane for pane in everything if pane.id in order]
        if not found:
            return None, None
        best = min(found, key=lambda p: (p not in own, not p.is_shown, order.index(p.id)))
        return best.session, best.session if best in own and best.is_shown else best.id

    def _open(self, member: str, name: str, directory: str) -> str:
        tmux, team, label = self._tmux, self._team, self._label
        own = self._own_session(self._panes())
        if not own:
            self._made, pane = panes.open_session(
                tmux, team.name, None, name, directory, self._new_size(), label=label
            )
            commands = [assign(self._made, _TEAM, team.key)]
            # By default, stopping the last member would throw the user out of tmux.
            if tmux.run("show-options", "-gv", "detach-on-destroy") == "on":
                commands.append(assign(self._made, "detach-on-destroy", "off"))
            tmux.batch(commands)
            return pane
        for neighbour, before in self._neighbours(member, own):
            # Where there is no room, the member gets another window.
            with contextlib.suppress(Failure):
                if team.layout != WINDOWS:
                    return self._split(neighbour, directory, before=before)
                # This renumbers the later windows, so the session must be new.
                if before and neighbour.session == self._made:
                    return panes.open_window_before(tmux, neighbour.window, name, directory, label)
        return panes.open_window(tmux, own[0].session, None, name, directory, label=label)

    def _new_size(self) -> tuple[int, int] | None:
        if self._size:
            # The status line takes one line.
            return self._size[0], max(1, self._size[1] - 1)
        is_default = self._tmux.run("show-options", "-gv", "default-size") == _DEFAULT_SIZE
        return _ROOMY_SIZE if is_default else None

    def _split(self, neighbour: _Pane, directory: str, *, before: bool) -> str:
        """Add a pane to the neighbour's window. Without room, leave it as it was and fail."""
        tmux, window = self._tmux, neighbour.window
        was = tmux.run("display-message", "-pt", window, "#{window_layout}")
        pane = panes.split_any_way(tmux, neighbour.id, directory, self._label, before=before)
        self._lay_out(window)
        narrow = f"#{{e|<:#{{pane_width}},{_FEWEST_COLUMNS}}}"
        low = f"#{{e|<:#{{pane_height}},{_FEWEST_LINES}}}"
        if "1" in tmux.run("list-panes", "-t", window, "-F", narrow + low):
            tmux.batch([f"kill-pane -t {pane}", command("select-layout", "-t", window, was)])
            raise Failure("spawn_failed", "there is no room for another pane")
        return pane

    def _lay_out(self, window: str) -> None:
        layout = self._team.layout
        commands = [command("select-layout", "-t", window, layout)]
        if main_pane := _MAIN_PANE.get(layout.removesuffix("-mirrored")):
            side, default, enough = main_pane
            is_default = f"#{{==:#{{main-pane-{side}}},{default}}}"
            is_cramped = f"#{{&&:{is_default},#{{e|<:#{{window_{side}}},{enough}}}}}"
            halve = assign(window, f"main-pane-{side}", "50%")
            commands.insert(0, command("if-shell", "-F", "-t", window, is_cramped, halve))
        self._tmux.batch(commands)

    def _neighbours(self, member: str, own: Sequence[_Pane]) -> list[tuple[_Pane, bool]]:
        """List the panes that keep the team's order, each with whether the member goes before it.

        A split would end the user's zoom, and a layout would move the user's own panes.
        """
        ours = {*self.members.values(), *(p.id for p in own if p.is_dead and p.mark)}
        closed = {p.window for p in own if p.is_zoomed or p.id not in ours}
        usable = {pane.id: pane for pane in own if pane.window not in closed}
        order = [usable.get(self.members.get(each, "")) for each in self._team.agents]
        at = self._team.agents.index(member)
        earlier = [(pane, False) for pane in order[:at] if pane]
        later = [(pane, True) for pane in order[at + 1 :] if pane]
        return earlier[-1:] + later[:1]

    def _own_session(self, everything: Sequence[_Pane]) -> list[_Pane]:
        """List the panes of the team's session. There are none if it has no session."""
        with_others = {pane.session for pane in everything if pane.id not in self.members.values()}
        candidates = [
            *(pane for pane in everything if pane.team == self._team.key),
            # A session that was restored has lost the option.
            *(pane for pane in everything if pane.session not in with_others),
            *(pane for pane in everything if pane.session_name == self._team.name),
        ]
        return [pane for pane in everything if candidates and pane.session == candidates[0].session]

    def _panes(self) -> list[_Pane]:
        found = []
        for line in self._tmux.run("list-panes", "-aF", _PANE).split("\n"):
            # A server may have no pane at all.
            if line:
                pane, window, session, flags, *names = line.split(" ", 6)
                is_shown, is_zoomed, is_dead = (flag == "1" for flag in flags)
                found.append(_Pane(pane, window, session, is_shown, is_zoomed, is_dead, *names))
        return found
