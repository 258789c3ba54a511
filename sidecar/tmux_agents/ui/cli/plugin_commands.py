"""The commands that manage the plugin itself: `load`, `link` and `sidecar`."""

from __future__ import annotations

import os
import time
from collections.abc import Mapping

from tmux_agents.client.starting import launch
from tmux_agents.core.errors import Failure
from tmux_agents.features.plugin.setup import arrange, definitions
from tmux_agents.host import installation
from tmux_agents.host.lock import lock_holder
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.call import Call

_STATUS_WAIT, _EXIT_WAIT = 3.0, 8.0
LINK = "~/.local/bin/tmux-agents"


def load(call: Call) -> int:
    tmux = Tmux(call.paths.tmux_socket)
    tmux.batch(definitions(tmux))
    warnings = arrange(tmux)
    try:
        answer = call.sidecar.ask_if_running("load", timeout=1)
    except Failure:
        answer = {"warnings": ["the sidecar does not answer; try `tmux-agents sidecar restart`"]}
    if answer is None:
        launch(call.paths)
    return call.show({"warnings": warnings + (answer["warnings"] if answer else [])})


def link(call: Call) -> int:
    path, target = os.path.expanduser(LINK), installation.executable()
    folder = os.path.dirname(path)
    if os.path.realpath(path) != os.path.realpath(target):
        if os.path.islink(path) and os.path.basename(os.readlink(path)) == "tmux-agents":
            os.unlink(path)
        elif os.path.lexists(path):
            raise Failure("not_permitted", f"{path} is something else; move it away, then retry")
        os.makedirs(folder, exist_ok=True)
        os.symlink(target, path)
    on_path = folder in map(os.path.normpath, os.get_exec_path())
    warnings = [] if on_path else [f"{folder} is not on your PATH; add it in your shell's profile"]
    return call.show({"path": path, "warnings": warnings}, f"Linked {path}")


def sidecar(call: Call) -> int:
    action = call.arguments["action"]
    if action != "status":
        stop_sidecar(call)
    status = call.sidecar.ask("status") if action == "restart" else _status(call)
    lines = [f"log: {call.paths.log}"]
    if status["pid"] is None:
        lines.insert(0, "The sidecar is not running. Any other command starts it.")
    elif "version" in status:
        how = "polling" if status["polling"] else "event-driven"
        lines.insert(0, f"pid {status['pid']}, version {status['version']}, {how}")
    return call.show({**status, "log": call.paths.log}, "\n".join(lines))


def _status(call: Call) -> Mapping[str, object]:
    deadline = time.monotonic() + _STATUS_WAIT
    try:
        while not (status := call.sidecar.ask_if_running("status", _STATUS_WAIT)):
            if lock_holder(call.paths) is None:
                return {"pid": None}
            if time.monotonic() > deadline:
                raise Failure("no_sidecar", "the sidecar does not listen yet")
            time.sleep(0.05)
        return status
    except Failure as failure:
        holder = lock_holder(call.paths)
        return {"pid": holder[0] if holder else None, "warnings": [str(failure)]}


def stop_sidecar(call: Call) -> None:
    """Stop the sidecar with signals, which also works if it hangs."""
    import signal

    from tmux_agents.host.capabilities import process_table
    from tmux_agents.host.signals import send_signal
    from tmux_agents.host.supervisors import end_supervisors

    table = process_table()
    # A supervisor may be between two sidecars, and a slow start leaves a second one on its way.
    to_stop = {(each.pid, each.born) for each in end_supervisors(table, call.paths.tmux_socket)}
    if holder := lock_holder(call.paths):
        to_stop.add(holder)
    elif not to_stop and isinstance(pid := _status(call)["pid"], int):
        to_stop.update((each.pid, each.born) for each in [table.get(pid)] if each)
    for number in (signal.SIGTERM, signal.SIGCONT):
        for each in to_stop:
            send_signal(table, *each, number)
    deadline = time.monotonic() + _EXIT_WAIT
    for each in to_stop:
        while send_signal(table, *each, 0 if time.monotonic() < deadline else signal.SIGKILL):
            time.sleep(0.02)
