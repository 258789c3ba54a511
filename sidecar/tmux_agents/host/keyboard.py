"""Types into a pane. Every key is behind a guard that tmux checks in the same instant."""

from __future__ import annotations

import os
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass

from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import VIEW_SESSION, Client, Pane
from tmux_agents.core.quoting import command, quoted
from tmux_agents.core.tmux_options import KEYS_SENT, WAIT_TABLE, assign, assign_hidden
from tmux_agents.host.row_check import RowCheck, row_checks, whole_rows_check
from tmux_agents.host.tmux import Tmux
from tmux_agents.host.tmux_snapshot import Capture, own_options, take_snapshot

# A key that seems to lie this many seconds ahead was pressed before the clock was set back.
_CLOCK_SET_BACK = 30
# Keys that a script has sent to a dialog get at least this many whole seconds to take effect.
SCRIPT_KEYS = 1
# This follows the second in `KEYS_SENT` for keys of this process, whose effect it waits for itself.
# The next sidecar takes them for a script's, and so never answers the same dialog again.
_OWN_MARK = f".{os.getpid()}"
# A hidden variable of the server, followed by a pane's number.
_STAMP = "TMUX_AGENTS_STAMP_"


@dataclass(frozen=True)
class Guard:
    """The pane as it was last seen. Keys are sent only if the pane is still the same."""

    pane: Pane
    capture: Capture
    # The screen row that must not have changed.
    row: int
    # No one may have pressed a key in it after this second.
    quiet_since: int
    # The rows of a dialog. All of them must be the same, and no script may just have sent keys.
    dialog_rows: range | None = None
    # tmux keeps this for the pane if it lets the keys through, so `last_stamp` can tell later.
    stamp: str | None = None

    def condition(self, row: RowCheck) -> str:
        view, pane = self.capture.view, self.pane
        x, y = view.cursor or (0, 0)
        # `if-shell -t` falls back on another pane if this one has gone, hence the id. A paste into
        # a dead pane crashes tmux 3.3, and one in copy mode loses its brackets.
        now = (
            "#{pane_id} #{pane_pid} #{pane_dead}#{pane_in_mode}#{pane_input_off} "
            "#{cursor_x} #{cursor_y} #{cursor_flag} #{s/[^A-Za-z0-9]//:pane_current_command}"
        )
        then = f"{pane.id} {pane.pid} 000 {x} {y} {int(bool(view.cursor_visible))} "
        # A title's spinner changes with every frame, so check only whether it starts with one.
        now += " #{m/r:^[A-Za-z0-9],#{pane_title}}"
        then += f"{self.capture.command} {int(bool(re.match('[A-Za-z0-9]', view.title)))}"
        if self.dialog_rows is not None:
            rows = whole_rows_check(view.screen, self.dialog_rows)
            now, then = f"{now} {rows.format} {_script_has_typed()}", f"{then} {rows.expected} 0"
        to_all = f"#{{||:#{{pane_synchronized}},#{{m:{VIEW_SESSION}*,#{{session_name}}}}}}"
        shared = f"#{{&&:{to_all},#{{==:#{{window_id}},{pane.window}}}}}"
        reached = f"#{{||:#{{==:#{{pane_id}},{pane.id}}},{shared}}}"
        watched = f"#{{&&:#{{session_attached}},{reached}}}"
        late = f"#{{e|>:#{{session_activity}},{self.quiet_since}}}"
        real = f"#{{e|<:#{{session_activity}},{self.quiet_since + _CLOCK_SET_BACK}}}"
        # A window can be in several sessions, and only those that show this pane count. In a loop
        # over the sessions, `pane_id` is the pane that gets each one's keys.
        typed = f"#{{S:#{{?{watched},#{{?#{{&&:{late},{real}}},typed,}},}}}}"
        return f"#{{==:{now} {row.format} {typed}.,{then} {row.expected} .}}"


def _script_has_typed() -> str:
    since = int(time.time()) - SCRIPT_KEYS
    sent = f"#{{?{KEYS_SENT},#{{{KEYS_SENT}}},0}}"
    recent = f"#{{&&:#{{e|>=:{sent},{since}}},#{{e|<:{sent},{since + _CLOCK_SET_BACK}}}}}"
    return f"#{{?#{{m:*{_OWN_MARK},{sent}}},0,{recent}}}"


def paste(
    tmux: Tmux, guard: Guard, text: str, submit: str, watchers: Sequence[Client], pause: float
) -> bool:
    """Paste `text` and then the `submit` key. Return False if the guard held them back.

    Either may be empty. The next key of anyone in `watchers` waits for `pause` seconds, or it could
    join the text.
    """
    pane, name = guard.pane.id, f"agents-{os.urandom(8).hex()}"
    # The key is a paste too, since `send-keys` would reach every synchronized pane.
    parts = {f"{name}-text": (text, "-drp"), f"{name}-key": (submit, "-dr")}
    parts = {buffer: part for buffer, part in parts.items() if part[0]}
    prepare = [
        command("set-buffer", "-b", buffer, "--", data) for buffer, (data, _) in parts.items()
    ]
    typing = [f"paste-buffer {flags} -b {buffer} -t {pane}" for buffer, (_, flags) in parts.items()]
    if watchers:
        prepare += _wait_table(tmux, pause)
        typing[:0] = [command("switch-client", "-c", c.name, "-T", WAIT_TABLE) for c in watchers]
    undo = [f"delete-buffer -b {buffer}" for buffer in parts]
    return _guarded(tmux, guard, prepare, typing, undo)


def press(tmux: Tmux, guard: Guard, key: str) -> bool:
    """Press one key by its tmux name, as a paste could not encode it as the program expects."""
    pane, option = guard.pane.id, "synchronize-panes"
    before = own_options(tmux, [pane], [option])[0][option]
    keys = [assign(pane, option, "off"), command("send-keys", "-t", pane, key)]
    return _guarded(tmux, guard, [], [*keys, assign(pane, option, before or None)], [])


def last_stamp(tmux: Tmux, pane: str) -> str:
    return tmux.run("display-message", "-p", f"#{{{_STAMP}{pane[1:]}}}")


def release(tmux: Tmux, watchers: Sequence[Client]) -> None:
    """Restore the key table of each client that is still in the wait table.

    A client that pressed a key has already left it.
    """
    waiting = {
        client.name for client in take_snapshot(tmux).clients if client.key_table == WAIT_TABLE
    }
    tmux.batch(
        command("switch-client", "-c", c.name, "-T", c.key_table.replace(WAIT_TABLE, "root"))
        for c in watchers
        if c.name in waiting
    )


def _wait_table(tmux: Tmux, pause: float) -> list[str]:
    """Return the commands that build the wait table, where keys queue up behind the first.

    Keys that are bound without the prefix keep their meaning.
    """
    bound = tmux.ask(["list-keys -T root"])[0].splitlines()
    return [
        f"unbind-key -aq -T {WAIT_TABLE}",
        f"bind-key -T {WAIT_TABLE} Any {{ run-shell -d {pause:.2f} ; send-keys }}",
        *(line.replace("-T root", f"-T {WAIT_TABLE}", 1) for line in bound),
    ]


def _guarded(
    tmux: Tmux, guard: Guard, prepare: list[str], typing: list[str], undo: list[str]
) -> bool:
    if guard.dialog_rows is not None:
        typing = [*typing, assign(guard.pane.id, KEYS_SENT, f"{int(time.time())}{_OWN_MARK}")]
    if guard.stamp:
        typing = [assign_hidden(f"{_STAMP}{guard.pane.id[1:]}", guard.stamp), *typing]
    for row in row_checks(guard.pane.id, guard.capture.view.screen, guard.row):
        # Should we die while writing this, the open brace keeps tmux from running any of it.
        then = "\n".join([*row.after, *typing, "display-message -p typed"])
        otherwise = "\n".join([*row.after, *undo, "display-message -p held"])
        check = f"if-shell -F -t {guard.pane.id} {quoted(guard.condition(row))}"
        guarded = f"{check} {{\n{then}\n}} {{\n{otherwise}\n}}"
        answer = tmux.ask(["\n".join([*prepare, *row.before, guarded, *row.last])])[0]
        if answer.split()[-1:] == ["typed"]:
            return True
        if answer.split()[-1:] != ["held"]:
            raise Failure("internal", f"tmux did not say whether it typed into {guard.pane.id}")
    return False
