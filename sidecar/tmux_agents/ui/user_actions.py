"""Runs one of the user's `[actions]` for an agent, in this process's terminal."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import tempfile
import termios
import threading
import tty
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import IO, Any

from tmux_agents.client.sidecar_client import SidecarClient
from tmux_agents.core.errors import Failure
from tmux_agents.core.states import State
from tmux_agents.core.text import one_line
from tmux_agents.core.user_actions import UserAction
from tmux_agents.host.paths import server_socket
from tmux_agents.ui.tables import directory

# These fields of an AGENT become the variables TMUX_AGENTS_NAME, TMUX_AGENTS_ID and so on.
_FIELDS = ("name", "id", "kind", "state", "cwd", "branch", "task", "conversation_id", "model")
# An exited agent's ids in tmux may belong to something else by now.
_FIELDS_WHILE_LIVE = ("pane", "window", "session")
_STDIN, _STDOUT = 0, 1


def run_action(sidecar: SidecarClient, name: str, target: str) -> int:
    """Run an action in this terminal, wait for a key, and return the command's exit status.

    A full-screen program must give up the terminal first. It gets it back in the same modes.
    If the action cannot start, this raises `Failure` and does not wait.
    """
    prepared = prepare_action(sidecar, name, target, terminal=True)
    agent = prepared.agent
    with _terminal_modes_kept():
        _use_ordinary_modes()
        heading = f"{prepared.action.name} for {agent['name']}, in {directory(agent['cwd'])}"
        _write(f"\x1b[1m{one_line(heading)}\x1b[0m\n")
        status = prepared.run()
        _wait_for_key(f"{prepared.outcome(status)}. Press any key.")
    return status


def prepare_action(
    sidecar: SidecarClient,
    name: str,
    target: str,
    *,
    terminal: bool = False,
    command: str | None = None,
) -> PreparedAction:
    """`terminal` says if it will run on one. `command` is for an action of another machine's."""
    request = {"name": name, "target": target, "terminal": terminal, "command": command}
    found = sidecar.ask("prepare_action", {**request, "path": os.environ.get("PATH")}, timeout=60)
    action = UserAction(*(found["action"][key] for key in ("name", "key", "command")))
    if found["agent"].get("host"):
        return PreparedAction(action, found["agent"], found["argv"], "/", os.environ)
    agent, from_shell = found["agent"], found["variables"]
    # A popup has only tmux's environment, without what the user's start-up files add.
    environment = {**from_shell, **os.environ, "PATH": from_shell["PATH"], "PWD": agent["cwd"]}
    socket = sidecar.paths.tmux_socket
    if not os.environ.get("TMUX") or server_socket() != socket:
        # `tmux` and `tmux-agents` in the command must reach the agent's server.
        environment["TMUX"] = f"{socket},0,0"
        environment.pop("TMUX_PANE", None)
    argv = ["/bin/sh", "-c", action.command]
    return PreparedAction(action, agent, argv, agent["cwd"], environment | _variables_of(agent))


@dataclass(frozen=True)
class PreparedAction:
    action: UserAction
    agent: Mapping[str, Any]
    argv: Sequence[str]
    cwd: str
    environment: Mapping[str, str]

    def run(self, output: IO[bytes] | None = None) -> int:
        """Run the command to its end. A signal gives the status that a shell would report."""
        try:
            with _interrupts_left_to_the_command():
                status = subprocess.call(
                    self.argv,
                    cwd=self.cwd,
                    env=self.environment,
                    stdout=output,
                    stderr=output,
                )
        except OSError as error:
            cause = f"cannot run {self.action.name} in {self.cwd}: {error.strerror}"
            raise Failure("spawn_failed", cause) from error
        return 128 - status if status < 0 else status

    def run_captured(self) -> tuple[int, str]:
        """Return the exit status, and all that the command printed."""
        # A pipe would stay open for as long as anything that the command left in the background.
        with tempfile.TemporaryFile() as output:
            status = self.run(output)
            output.seek(0)
            return status, output.read().decode(errors="replace")

    def outcome(self, status: int) -> str:
        if status == 128 + signal.SIGINT:
            return f"{self.action.name} was interrupted"
        return f"{self.action.name} {f'failed with status {status}' if status else 'is done'}"


def _variables_of(agent: Mapping[str, Any]) -> dict[str, str]:
    is_live = agent["state"] != State.EXITED
    values = {field: agent[field] for field in _FIELDS}
    values |= {field: agent[field] if is_live else None for field in _FIELDS_WHILE_LIVE}
    return {
        # A directory must keep its exact name. The other texts come from the agent.
        f"TMUX_AGENTS_{field.upper()}": value if field == "cwd" else one_line(value or "")
        for field, value in values.items()
    }


@contextlib.contextmanager
def _interrupts_left_to_the_command() -> Iterator[None]:
    """Let Ctrl-C end the command and not its caller. An ignored signal would be inherited."""
    # Python lets only the main thread set a handler.
    is_main = threading.current_thread() is threading.main_thread()
    numbers = (signal.SIGINT, signal.SIGQUIT) if is_main else ()
    before = {number: signal.signal(number, lambda *_: None) for number in numbers}
    try:
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)


@contextlib.contextmanager
def _terminal_modes_kept() -> Iterator[None]:
    try:
        before = termios.tcgetattr(_STDIN)
    except termios.error as error:
        raise Failure("usage", "this needs a terminal; use `tmux-agents action`") from error
    try:
        yield
    finally:
        # A killed popup takes its terminal with it.
        with contextlib.suppress(termios.error):
            termios.tcsetattr(_STDIN, termios.TCSAFLUSH, before)


def _use_ordinary_modes() -> None:
    """Turn on echo, line editing and Ctrl-C, which our popups start without."""
    modes = termios.tcgetattr(_STDIN)
    modes[tty.IFLAG] |= termios.ICRNL
    modes[tty.OFLAG] |= termios.OPOST | termios.ONLCR
    modes[tty.LFLAG] |= termios.ICANON | termios.ECHO | termios.ISIG | termios.IEXTEN
    termios.tcsetattr(_STDIN, termios.TCSADRAIN, modes)


def _wait_for_key(prompt: str) -> None:
    with contextlib.suppress(termios.error, OSError):
        # This drops what was typed while the command ran, which would close its output unread.
        tty.setraw(_STDIN, termios.TCSAFLUSH)
        _write(f"\x1b[0m\r\n\x1b[7m{prompt}\x1b[0m")
        os.read(_STDIN, 1024)
        _write("\r\n")


def _write(text: str) -> None:
    # A full-screen program may have replaced `sys.stdout`.
    os.write(_STDOUT, text.encode())
