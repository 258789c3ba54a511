"""The `run` and `attach` commands, which take the user to an agent from inside or outside tmux."""

from __future__ import annotations

import contextlib
import os
import shutil
import sys
from collections.abc import Iterator
from typing import NoReturn

from tmux_agents.core.errors import Failure
from tmux_agents.features.plugin.setup import arrange, definitions
from tmux_agents.host.installation import CONF
from tmux_agents.host.tmux import Tmux
from tmux_agents.ui.call import Call, own_pane, surroundings
from tmux_agents.ui.cli.launch_commands import show_progress, show_started
from tmux_agents.ui.own_server import OWN_SERVER, answers, choose_server


def run(call: Call) -> int:
    inside = own_pane(call) is not None
    tmux = _server(call, inside=inside)
    request = {
        **surroundings(call),
        "what": call.arguments["kind"],
        "args": call.arguments["agent_args"],
        "go": inside,
    }
    with server_running(tmux):
        answer = call.sidecar.ask("spawn", request, timeout=None, on_item=show_progress)
    show_started(call, answer)
    first = answer.get("agent") or answer["agents"][0]
    return 0 if inside else attach_to(tmux, first["pane"])


def attach(call: Call) -> int:
    inside, target = own_pane(call) is not None, call.arguments["target"]
    tmux = _server(call, inside=inside)
    if target is None:
        agents = call.sidecar.ask("list")["agents"]
        if inside and not agents:
            raise Failure("not_found", "no agent is running; start one with `tmux-agents run KIND`")
        target = agents[0]["id"] if agents else None
    if inside:
        return call.show(call.sidecar.ask("go", {"target": target}))
    answer = call.sidecar.ask("find", {"target": target}) if target else {"agent": None}
    call.show(answer)
    pane = answer["agent"] and answer["agent"]["pane"]
    if answer["agent"] and answer["agent"].get("host"):
        pane = call.sidecar.ask("open_view", {"target": answer["agent"]["id"]})["pane"]
    return attach_to(tmux, pane)


def _server(call: Call, *, inside: bool) -> Tmux:
    if not inside and not sys.stdin.isatty():
        raise Failure("usage", "attaching needs a terminal; in a script, use `spawn`")
    return choose_server(call)


@contextlib.contextmanager
def server_running(tmux: Tmux) -> Iterator[None]:
    """Start the server if it is not running, and keep it alive during this block."""
    placeholder = None if answers(tmux) else _start_server(tmux)
    try:
        yield
    finally:
        # If no agent was started, this is the last pane, so the server ends too.
        if placeholder:
            tmux.batch([f"kill-pane -t {placeholder}"])


def _start_server(tmux: Tmux) -> str:
    """Start our own server, and return the placeholder pane that keeps it alive.

    The user's tmux.conf is not read, because it could restore their sessions in this server.
    """
    os.makedirs(os.path.dirname(tmux.socket), mode=0o700, exist_ok=True)
    columns, lines = shutil.get_terminal_size()
    session = [
        "new-session",
        "-dP",
        "-F",
        "#{pane_id}",
        "-s",
        OWN_SERVER,
        "-x",
        str(columns),
        "-y",
        str(lines),
    ]
    started = tmux.call(
        ["-f", os.path.join(CONF, "standalone.conf"), *session, "/bin/sh", "-c", "read -r _"]
    )
    if started.returncode:
        raise Failure("no_server", f"tmux did not start: {os.fsdecode(started.stderr).strip()}")
    tmux.batch(definitions(tmux))
    arrange(tmux)
    return os.fsdecode(started.stdout).strip()


def attach_to(tmux: Tmux, target: str | None) -> NoReturn:
    sys.stdout.flush()
    words = ["attach-session", "-t", target] if target else ["attach-session"]
    # The terminal's own locale decides whether it takes UTF-8.
    argv = [word for word in tmux.argv if word != "-u"]
    os.execve(argv[0], [*argv, *words], {k: v for k, v in os.environ.items() if k != "TMUX"})
