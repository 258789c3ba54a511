"""A stand-in for tmux-resurrect: its file format, and its hooks in their order."""

import contextlib
import os
from pathlib import Path

import psutil

from harness.server import Server
from harness.tmux import run
from harness.waiting import wait_for

LOAD = "set -g @resurrect-restore-script-path /stand-in"
# Whatever a hook leaves in the background inherits descriptor 9, from the moment of its fork.
_HOOK = r"""
exec 9<>"$HOOKS_FIFO"
hook() {
  local text added=
  text=$(tmux show-option -gqv "@resurrect-hook-$1")
  shift
  [ $# = 0 ] || added=$(printf '%q ' "$@")
  [ -z "$text" ] || eval "$text $added"
}
hook "$@"
"""
_PANE = (
    "pane\t#S\t#I\t#{window_active}\t:#F\t#P\t#T\t:#{pane_current_path}\t#{pane_active}"
    "\t#{pane_current_command}\t#{pane_pid}"
)


def crash(server: Server, config: str | None = None) -> None:
    """Kill the server, and start another on the same socket."""
    doomed = [int(server.format("#{pid}")), *(a["pid"] for a in server.json("list")["agents"])]
    server.tmux("kill-server", check=False)
    wait_for(lambda: not server.plugin_processes() and not any(map(_runs, doomed)), 30)
    server.boot(config)


def last(server: Server) -> Path:
    return server.home / ".local/share/tmux/resurrect/last"


def save(server: Server) -> str:
    file = last(server).with_name("saved layout.txt")
    file.parent.mkdir(parents=True, exist_ok=True)
    text = ""
    for line in server.tmux("list-panes", "-aF", _PANE).split("\n"):
        fields, _, pid = line.rpartition("\t")
        children = (" ".join(child.cmdline()) for child in psutil.Process(int(pid)).children())
        text += f"{fields}\t:" + "\n".join(children) + "\n"
    file.write_text(f"{text}state\tmain\t\n")
    _hook(server, "post-save-layout", file)
    last(server).unlink(missing_ok=True)
    last(server).symlink_to(file.name)
    _hook(server, "post-save-all")
    return file.read_text()


def restore(server: Server) -> None:
    """For windows of one pane. It retypes every command, as with `:all:`."""
    lines = last(server).read_text().split("\n")
    rows = [line.split("\t") for line in lines if line.startswith("pane\t")]
    _hook(server, "pre-restore-all")
    there = server.tmux("list-windows", "-aF", "#S:#I").split("\n")
    made = {f"{row[1]}:{row[2]}": row for row in rows if f"{row[1]}:{row[2]}" not in there}
    for window, row in made.items():
        server.tmux("new-window", "-d", "-t", window, "-c", row[7][1:])
    _hook(server, "pre-restore-pane-processes")
    for window, row in made.items():
        if row[-1] != ":":
            server.type(window, row[-1][1:])
    _hook(server, "post-restore-all")


def wait_until_done(server: Server) -> None:
    """Wait for the hooks' background jobs. Just after a fork, no command line would name one."""
    with open(os.open(_fifo(server), os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as fifo:
        # While any process holds the other end, a read gives None.
        wait_for(lambda: fifo.read(1) == b"", 40)


def _fifo(server: Server) -> Path:
    path = server.folder / "resurrect-hooks"
    with contextlib.suppress(FileExistsError):
        os.mkfifo(path)
    return path


def _hook(server: Server, *words: object) -> None:
    env = {**server.env, "TMUX": f"{server.socket},0,0", "HOOKS_FIFO": str(_fifo(server))}
    done = run(["bash", "-c", _HOOK, "bash", *words], env)
    assert done.stdout + done.stderr == ""


def _runs(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False
