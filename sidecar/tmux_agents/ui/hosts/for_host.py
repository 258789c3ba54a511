"""The commands that another machine runs here, as `tmux-agents for-host …`."""

from __future__ import annotations

import json
import os
import shutil
import signal
from dataclasses import asdict, replace
from typing import NoReturn

from tmux_agents.core.errors import Failure
from tmux_agents.core.layout import VIEW_SESSION
from tmux_agents.core.tmux_options import assign
from tmux_agents.features.hosts.wire import LONGEST_LINE
from tmux_agents.host.panes import open_session, uncover
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.call import Call
from tmux_agents.ui.own_server import choose_server

# The view looks like a pane of the other machine's tmux, and closes with the agent's window.
_VIEW_OPTIONS = {"status": "off", "detach-on-destroy": "on"}
# With `active-pane`, the client's cursor is its own. tmux notes its pane only when that changes,
# hence two selections. Without -k, tmux refuses to unlink a window that is in no other session.
_ATTACH = """
session=$1 window=$2 pane=$3
shift 3
"$@" attach-session -E -f active-pane -t "$session" ';' \
  select-pane -Z -t "$session:$window.+" ';' select-pane -Z -t "$pane"
status=$?
"$@" unlink-window -t "$session:$window" </dev/null >/dev/null 2>&1
exit $status
"""


def run_for_host(call: Call, words: list[str]) -> int:
    choose_server(call, may_start=False)
    match words:
        case ["link"]:
            from tmux_agents.ui.hosts.bridge import serve_link

            return serve_link(call)
        case ["view", agent_id, word]:
            _view(call, agent_id, word)
        case ["action", agent_id, name, command]:
            from tmux_agents.ui.user_actions import prepare_action

            name, command = (os.fsdecode(bytes.fromhex(each)) for each in (name, command))
            return prepare_action(call.sidecar, name, agent_id, command=command).run()
        case ["diff", form, here, target]:
            return _diff(call, form, here, target)
    raise Failure("version_mismatch", "the tmux-agents on this machine is too old for that")


def _view(call: Call, agent_id: str, word: str) -> NoReturn:
    """Attach to a session that has only the agent's window, so that no other client is moved."""
    agent = call.sidecar.ask("find", {"target": agent_id})["agent"]
    tmux, window = Tmux(call.paths.tmux_socket), agent["window"]
    # A hang-up must not skip the unlinking. tmux's client handles that signal itself.
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    columns, lines = shutil.get_terminal_size()
    session, first = open_session(tmux, VIEW_SESSION + word, None, None, "/", (columns, lines))
    commands = [
        *(assign(session, name, value) for name, value in _VIEW_OPTIONS.items()),
        # A window that the user opens in it must not stay hidden.
        f"set-hook -t '{session}' after-new-window 'set-option -u status'",
        f"link-window -s {window} -t '{session}:'",
        f"kill-pane -t {first}",
        uncover(agent["pane"]),
    ]
    if errors := tmux.batch(commands):
        raise Failure("not_found", f"cannot show {agent['name']}: {errors[0]}")
    environment = {k: v for k, v in os.environ.items() if k != "TMUX"}
    words = [session, window, agent["pane"], *tmux.argv]
    os.execve("/bin/sh", ["sh", "-c", _ATTACH, "sh", *words], environment)


def _diff(call: Call, form: str, here: str, target: str) -> int:
    """Print the changes. The patches that would make the line too long are left out, whole."""
    from tmux_agents.ui.diff.source import locate_diff

    source = locate_diff(call.sidecar, {"target": target, "here": here})
    changes = source.read(patch=form != "stat", binary=form == "binary")
    room = LONGEST_LINE * 3 // 4
    files = {each.path: each for each in changes.files}
    for file in sorted(changes.files, key=lambda each: len(each.patch)):
        room -= len(json.dumps(file.patch))
        if room < 0:
            files[file.path] = replace(file, patch="", left_out="too large to fetch from its host")
    return call.show(asdict(replace(changes, files=list(files.values()))))
