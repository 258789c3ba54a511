"""Reads tmux's panes, clients and screens, all in one call."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache

from tmux_agents.core import tmux_options
from tmux_agents.core.layout import VIEW_SESSION, Client, Pane, Place, Session
from tmux_agents.core.quoting import command, quoted
from tmux_agents.core.screens.reading import View
from tmux_agents.host.tmux import Tmux, scrubbed, show, version_of


def _fields(*names: str) -> str:
    return "\t".join(name if name.startswith("#") else f"#{{{name}}}" for name in names)


# A report can hold any bytes. On macOS tmux substitutes nothing in invalid UTF-8, so tabs and
# newlines cannot be taken out, and a pane's row ends with a mark that no text has.
_END_OF_PANE = os.urandom(8).hex()
_REPORT_OPTIONS = (
    tmux_options.REPORT,
    tmux_options.JMUX_STATE,
    tmux_options.ATTENTION,
    tmux_options.JMUX_ATTENTION,
)
_ANY_REPORT = "".join(f"#{{{name}}}" for name in _REPORT_OPTIONS)
_REPORT_VALUES = " ".join(
    f"#{{{name}}}" for name in (*_REPORT_OPTIONS, tmux_options.JMUX_SINCE, tmux_options.REPORT_KIND)
)
# A window's name can hold tabs and newlines too.
_BETWEEN = os.urandom(4).hex()
_PLACE = _BETWEEN.join(
    (
        *("#{session_name}", "#{session_group}", "#{window_index}", "#{pane_index}"),
        f"#{{{tmux_options.WINDOW_OWNER}}}",
        # A name that follows the pane's program would change all the time.
        "#{?automatic-rename,,=#{window_name}}",
    )
)
_PANES = "list-panes -a -F " + quoted(
    _fields(
        "pane_id",
        "window_id",
        "session_id",
        "pane_pid",
        "pane_tty",
        "window_activity",
        "#{pane_dead}#{pane_active}#{window_active}#{window_zoomed_flag}"
        "#{?@agent-ignore,#{?#{m/ri:^(off|no|false)$,#{@agent-ignore}},0,1},0}",
        f"{_PLACE}{_BETWEEN}#{{?{_ANY_REPORT},{_REPORT_VALUES},}}{_END_OF_PANE}",
    )
)
_SESSIONS = "list-sessions -F " + quoted(
    _fields(
        "session_id",
        "#{?@agent-session-attention,1,0}",
        scrubbed("session_name"),
        scrubbed("session_group"),
    )
)
_CLIENTS = "list-clients -F " + quoted(
    _fields(
        *("client_name", "session_id", "window_id", "pane_id", "window_zoomed_flag"),
        *("client_activity", "client_width", "client_height", "client_key_table"),
        *("client_flags", "version", f"#{{m:{VIEW_SESSION}*,#{{session_name}}}}"),
    )
)
_VIEW = _fields(
    "pane_id",
    "cursor_x",
    "cursor_y",
    "cursor_flag",
    "#{?#{||:#{pane_in_mode},#{pane_input_off}},1,0}",
    "#{pane_width}x#{pane_height}",
    "history_size",
    "#{s/[^A-Za-z0-9]//:pane_current_command}",
    scrubbed("pane_title"),
)


@dataclass(frozen=True)
class Capture:
    view: View
    # In copy mode, or with its input switched off: a paste would be mangled or dropped.
    deaf: bool
    size: str = ""
    # The letters and digits of the name of the program in the foreground.
    command: str = ""
    # The lines that have scrolled off the top.
    history: int = 0


@dataclass(frozen=True)
class Snapshot:
    clients: list[Client]
    captures: dict[str, Capture]
    # Empty unless the layout was asked for.
    panes: dict[str, Pane] = field(default_factory=dict)
    sessions: dict[str, Session] = field(default_factory=dict)
    extra: list[str] = field(default_factory=list)


def take_snapshot(
    tmux: Tmux, capture: Sequence[str] = (), *, layout: bool = False, extra: Sequence[str] = ()
) -> Snapshot:
    """Read the clients, the screens of the `capture` panes and, with `layout`, every pane.

    The `extra` commands run in the same call, and their outputs come back in order.
    """
    capture_commands = [f"{show(_VIEW, pane)} ; capture-pane -e -p -t {pane}" for pane in capture]
    answers = iter(
        tmux.ask([_CLIENTS, *capture_commands, *([_PANES, _SESSIONS] if layout else []), *extra])
    )
    clients = [_client(row) for row in _rows(next(answers))]
    captures = {pane: found for pane in capture if (found := _capture(pane, next(answers)))}
    panes = _panes(next(answers)) if layout else {}
    sessions = _sessions(next(answers)) if layout else {}
    return Snapshot(clients, captures, panes, sessions, list(answers))


def own_options(tmux: Tmux, targets: Sequence[str], names: Sequence[str]) -> list[dict[str, str]]:
    """Return the options set on each pane or session itself, without inherited values."""
    answers = iter(
        tmux.ask(
            [
                command("show-options", "-qv", *tmux_options.scope(target), name)
                for target in targets
                for name in names
            ]
        )
    )
    return [{name: next(answers).strip() for name in names} for _ in targets]


def _rows(answer: str) -> list[str]:
    return answer.split("\n")[:-1]


def _panes(answer: str) -> dict[str, Pane]:
    panes: dict[str, Pane] = {}
    for pane in map(_pane, answer.split(f"{_END_OF_PANE}\n")[:-1]):
        first = panes.get(pane.id)
        panes[pane.id] = _in_both(first, pane) if first else pane
    return panes


def _in_both(first: Pane, again: Pane) -> Pane:
    """Join a pane's rows. Its place is in the oldest session: the others are often just views."""
    if first.place and first.place.session.startswith(VIEW_SESSION):
        # An agent's first session is the one that it is listed in, and that new windows go to.
        first, again = again, first
    is_older = int(again.sessions[0][1:]) < min(int(each[1:]) for each in first.sessions)
    place = again.place if is_older else first.place
    return replace(first, sessions=first.sessions + again.sessions, place=place)


@lru_cache(maxsize=1024)
def _pane(row: str) -> Pane:
    pane, window, session, pid, tty, activity, flags, rest = row.split("\t", 7)
    place, _, reported = rest.rpartition(_BETWEEN)
    dead, active, window_active, zoomed, ignored = (flag == "1" for flag in flags)
    return Pane(
        id=pane,
        window=window,
        sessions=(session,),
        pid=int(pid),
        tty=tty,
        dead=dead,
        active=active,
        window_active=window_active,
        zoomed=zoomed,
        activity=int(activity or 0),
        ignored=ignored,
        reported=reported,
        place=_place(window, place),
    )


@lru_cache(maxsize=1024)
def _place(window: str, fields: str) -> Place:
    session, group, index, pane_index, owner, name = fields.split(_BETWEEN)
    fixed_name = name[1:] if name else None
    return Place(
        session, group or None, window, int(index), fixed_name, owner or None, int(pane_index)
    )


def _sessions(answer: str) -> dict[str, Session]:
    rows = (row.split("\t") for row in _rows(answer))
    return {
        session: Session(session, name, flag == "1", group or None)
        for session, flag, name, group in rows
    }


def _client(row: str) -> Client:
    name, session, window, pane, zoomed, activity, width, height, *rest = row.split("\t")
    table, flags, version, is_view = rest
    return Client(
        name=name,
        session=session,
        window=window,
        pane=pane,
        zoomed=zoomed == "1",
        # tmux 3.2a does not say.
        focused="focused" in flags.split(",") or version_of(version) < (3, 3),
        activity=int(activity or 0),
        width=int(width or 0),
        height=int(height or 0),
        key_table=table,
        is_view=is_view == "1",
    )


def _capture(pane: str, answer: str) -> Capture | None:
    head, _, screen = answer.partition("\n")
    # For a pane that has gone, tmux answers about another, or with empty fields.
    if not head.startswith(f"{pane}\t") or not screen:
        return None
    _, x, y, visible, deaf, size, history, program, title = head.split("\t")
    view = View(screen, title, (int(x), int(y)), visible == "1")
    return Capture(view, deaf == "1", size, program, int(history))
