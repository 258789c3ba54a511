"""Opens and closes the panes that agents are launched in, and switches a client to one."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from tmux_agents.core.errors import Failure
from tmux_agents.core.quoting import command, expanded_once
from tmux_agents.core.tmux_options import WINDOW_NAME, WINDOW_OWNER, assign
from tmux_agents.host.tmux import Tmux, show

# tmux runs a command of several words without the user's shell. It would replace a PATH given by
# -e, and silently start elsewhere if the directory had gone.
_EXEC = 'cd "$1" && PATH=$2 && export PATH && shift 2 && exec "$@"'
# Opening a pane ends other children of tmux: its placeholder, and hooks. A program that ends among
# them is reaped before tmux has polled its pane, and even a pipe does not always save its output.
_START = ("/bin/sh", "-c", f"sleep 0.1 2>/dev/null; {_EXEC}", "sh")
# The trap keeps a Ctrl-C that ends the agent from ending the pane.
_THEN_SHELL = ("/bin/sh", "-c", 'trap : INT QUIT; "$@"; exec "${SHELL:-/bin/sh}" -l', "sh")
_WAIT = ("/bin/sh", "-c", "read -r _")
_PIPED = "@agent-piped"


def open_pane(tmux: Tmux, beside: str, name: str, cwd: str, *, split: bool) -> str:
    """Open an empty pane in the background. `beside` is a pane to split, or else a session."""
    if split:
        return _open(tmux, ["split-window", "-h", "-t", beside], cwd)
    return open_window(tmux, beside, None, name, cwd)


def open_window(
    tmux: Tmux, session: str, index: int | None, name: str | None, cwd: str, *, label: str = "sh"
) -> str:
    """Open a window with an empty pane, and return the pane. It fails if the index is in use."""
    target = f"{session}:{'' if index is None else index}"
    return _open(tmux, ["new-window", "-t", target, *_naming(name)], cwd, label=label)


def open_window_before(tmux: Tmux, window: str, name: str, cwd: str, label: str) -> str:
    return _open(tmux, ["new-window", "-b", "-t", window, *_naming(name)], cwd, label=label)


def open_session(
    tmux: Tmux,
    called: str,
    index: int | None,
    name: str | None,
    cwd: str,
    size: tuple[int, int] | None,
    *,
    label: str = "sh",
) -> tuple[str, str]:
    """Open a session with one empty pane in a window of this index. Return the ids of both."""
    if tmux.run("show-options", "-gv", "destroy-unattached") not in ("off", "keep-last"):
        raise Failure("spawn_failed", "destroy-unattached would end a new session at once")
    # Without -E, the session would take variables such as SSH_AUTH_SOCK from the sidecar.
    words = ["new-session", "-E", "-s", expanded_once(called), *_naming(name)]
    words += ["-x", str(size[0]), "-y", str(size[1])] if size else []
    session, pane, first = _open(tmux, words, cwd, "#{session_id} #{pane_id} #I", label).split()
    if index not in (None, int(first)):
        tmux.batch([command("move-window", "-s", pane, "-t", f"{session}:{index}")])
    return session, pane


def add_pane(tmux: Tmux, after: str, cwd: str) -> str:
    """Open an empty pane after this one, and share the window evenly among its panes."""
    pane = _open(tmux, ["split-window", "-h", "-t", after], cwd)
    tiled, in_a_row = (f"select-layout -t {pane} {name}" for name in ("tiled", "even-horizontal"))
    is_crowded = "#{e|>:#{window_panes},2}"
    tmux.batch([command("if-shell", "-F", "-t", pane, is_crowded, tiled, in_a_row)])
    return pane


def split_any_way(tmux: Tmux, pane: str, cwd: str, label: str, *, before: bool) -> str:
    """Open an empty pane before or after this one, in whichever direction has room."""
    words = ["split-window", *(["-b"] if before else []), "-t", pane]
    try:
        return _open(tmux, [*words, "-h"], cwd, label=label)
    except Failure:
        return _open(tmux, [*words, "-v"], cwd, label=label)


def close_labelled(tmux: Tmux, label: str) -> None:
    """Close the panes that were opened with this label, a plain word, and are still empty."""
    # Each `?` matches a quote.
    is_empty = f"#{{m:{_WAIT[0]} {_WAIT[1]} ?{_WAIT[2]}? {label},#{{pane_start_command}}}}"
    found = tmux.run("list-panes", "-aF", f"#{{?{is_empty},#{{pane_id}},}}")
    tmux.batch(f"kill-pane -t {pane}" for pane in found.split())


def _naming(name: str | None) -> list[str]:
    return [] if name is None else ["-n", expanded_once(name)]


def _open(
    tmux: Tmux, words: Sequence[str], cwd: str, answer: str = "#{pane_id}", label: str = "sh"
) -> str:
    try:
        return tmux.run(*words, "-dP", "-F", answer, "-c", expanded_once(cwd), "--", *_WAIT, label)
    except Failure as failure:
        raise Failure("spawn_failed", str(failure)) from failure


def positions(tmux: Tmux) -> dict[tuple[str, str, str], str]:
    """Return the pane ids, keyed by session name, window index and pane index."""
    template = "#{session_name}\t#{window_index}\t#{pane_index}\t#{pane_id}"
    rows = (line.rsplit("\t", 3) for line in tmux.run("list-panes", "-aF", template).split("\n"))
    return {(row[0], row[1], row[2]): row[3] for row in rows if len(row) == 4}


def then_shell(argv: Sequence[str]) -> list[str]:
    """Wrap a command so that the user's shell starts when it ends."""
    return [*_THEN_SHELL, *argv]


def start_in(
    tmux: Tmux,
    pane: str,
    cwd: str,
    argv: Sequence[str],
    environment: Mapping[str, str],
    owned: tuple[str, str] | None = None,
) -> None:
    """Start a command in the pane. `owned` is the id of the window's agent, and the window's name.

    Until `let_close` is called, the pane stays open if the command ends, so that its last output
    can be read.
    """
    variables = [word for pair in environment.items() for word in ("-e", "=".join(pair))]
    words = ["-k", "-t", pane, *variables, "--", *_START, cwd, environment["PATH"], *argv]
    options = zip((WINDOW_OWNER, WINDOW_NAME), owned, strict=True) if owned else ()
    own = [command("set-option", "-w", "-t", pane, "--", *option) for option in options]
    if errors := tmux.batch([*_hold(pane), *own, command("respawn-pane", *words)]):
        raise Failure("spawn_failed", errors[0])


def _hold(pane: str) -> list[str]:
    """Return the commands that keep a pane and its output after its program ends.

    Unless the pane has a pipe, tmux drops the output that it has not read yet.
    """
    pipe = f"pipe-pane -t {pane} 'exec cat >/dev/null' ; {assign(pane, _PIPED, '1')}"
    pipe_unless_piped = command("if-shell", "-F", "-t", pane, "#{?pane_pipe,0,1}", pipe)
    return [assign(pane, "remain-on-exit", "on"), pipe_unless_piped]


def _release(pane: str) -> list[str]:
    unpipe = command("if-shell", "-F", "-t", pane, f"#{{{_PIPED}}}", f"pipe-pane -t {pane}")
    return [unpipe, assign(pane, _PIPED, None), assign(pane, "remain-on-exit", None)]


def let_close(tmux: Tmux, pane: str) -> None:
    dead = f"#{{==:#{{pane_id}}#{{pane_dead}},{pane}1}}"
    close_if_dead = command("if-shell", "-F", "-t", pane, dead, f"kill-pane -t {pane}")
    tmux.batch([*_release(pane), close_if_dead])


def close_pane(tmux: Tmux, pane: str) -> str:
    """Close the pane, and return its last lines of output and its program's exit status."""
    return _final_output(tmux, pane, f"kill-pane -t {pane}")


def give_back(tmux: Tmux, pane: str) -> str:
    """Leave a shell in the pane, and return the last output and exit status of its program."""
    # Without -k this leaves alone a shell that is already there.
    shell = command("respawn-pane", "-t", pane, "--", *then_shell(["true"]))
    return _final_output(tmux, pane, "\n".join([shell, *_release(pane)]))


def _final_output(tmux: Tmux, pane: str, then: str) -> str:
    # tmux can miss a child's end until another child ends, and knows no status until then.
    tmux.batch(["run-shell true"])
    capture = f"capture-pane -pJ -S -200 -t {pane}"
    text, status, _ = tmux.ask([capture, show("#{pane_dead_status}", pane), then])
    lines = [line.rstrip() for line in text.split("\n") if line.strip()]
    lines = [line for line in lines if not line.startswith("Pane is dead")][-12:]
    if status.strip():
        lines.append(f"(exit status {status.strip()})")
    return "\n".join(lines)


def uncover(pane: str) -> str:
    """Make the command that ends the zoom of another pane, which hides this one."""
    is_covered = "#{?window_zoomed_flag,#{?pane_active,0,1},0}"
    return command("if-shell", "-F", "-t", pane, is_covered, f"resize-pane -Z -t {pane}")


def go_to(tmux: Tmux, client: str, pane: str) -> None:
    tmux.run("switch-client", "-c", client, "-t", pane)
