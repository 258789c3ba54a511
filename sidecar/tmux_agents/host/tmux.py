"""Runs tmux commands in batches, with a timeout, and never through a shell."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Iterable, Sequence

from tmux_agents.core.errors import Failure, sandboxed
from tmux_agents.core.quoting import command, quoted

TIMEOUT = 5.0
# tmux visits every pane for each option that is set, and does nothing else meanwhile.
_BATCH_SIZE = 200


class Tmux:
    def __init__(self, socket: str) -> None:
        self.socket = socket
        program = _find_tmux()
        if program is None:
            raise Failure("no_server", "tmux is not on PATH; install tmux 3.2a or later")
        # tmux-continuum stops saving if it sees a stray command that starts with `tmux`, hence
        # the absolute path. Without -u, tabs and non-ASCII print as `_` under LANG=C.
        self.argv = [os.path.abspath(program), "-u", "-S", socket]
        self.environment = {k: v for k, v in os.environ.items() if k not in ("TMUX", "TMUX_PANE")}

    def run(self, *words: str) -> str:
        """Run one command and return its output. Raise `Failure` if tmux reports an error."""
        mark = os.urandom(8).hex()
        done = self.call(["source-file", "-"], _encode([command(*words), show(mark)]))
        done.stdout, is_whole, _ = done.stdout.partition(f"{mark}\n".encode())
        if errors := errors_of(done):
            raise Failure("internal", f"tmux {words[0]}: {'; '.join(errors)}")
        if not is_whole:
            raise Failure("no_server", f"the tmux server ended before it answered {words[0]}")
        return _decode(done.stdout).removesuffix("\n")

    def batch(self, commands: Iterable[str]) -> list[str]:
        """Run many commands with one fork and one redraw, and return the errors.

        A command that fails does not stop the next one.
        """
        lines, errors = list(commands), []
        for start in range(0, len(lines), _BATCH_SIZE):
            done = self.call(["source-file", "-"], _encode(lines[start : start + _BATCH_SIZE]))
            errors += errors_of(done)
        return errors

    def ask(self, commands: Sequence[str]) -> list[str]:
        """Return each command's output, empty if it failed. Raise if the answer is cut off."""
        mark = os.urandom(8).hex()
        lines = (f"{line}\ndisplay-message -p {mark}" for line in commands)
        done = self.call(["source-file", "-"], _encode(lines))
        answers = _decode(done.stdout).split(f"{mark}\n")[:-1]
        if len(answers) != len(commands):
            raise Failure("no_server", f"tmux did not answer: {_decode(done.stderr).strip()}")
        return answers

    def show_menu(self, display_menu: str) -> None:
        """Run a `display-menu` command, and return when the menu has closed."""
        done = self.call(["source-file", "-"], f"{display_menu}\n".encode(), None)
        if errors := errors_of(done):
            raise Failure("internal", f"tmux cannot show the menu: {errors[0]}")

    def call(
        self, arguments: Sequence[str], data: bytes = b"", timeout: float | None = TIMEOUT
    ) -> subprocess.CompletedProcess[bytes]:
        try:
            done = subprocess.run(
                [*self.argv, *arguments],
                input=data,
                capture_output=True,
                timeout=timeout,
                env=self.environment,
                check=False,
            )
        except subprocess.TimeoutExpired as error:
            raise Failure("timeout", f"tmux did not answer within {timeout:g} s") from error
        if done.stderr.startswith(b"error connecting") and b"not permitted" in done.stderr:
            raise sandboxed()
        if done.stderr.startswith((b"no server", b"error connecting", b"server exited")):
            raise Failure("no_server", f"no tmux server runs at {self.socket}; start tmux first")
        return done


def errors_of(done: subprocess.CompletedProcess[bytes]) -> list[str]:
    """Return a tmux call's error lines, with at least one if the call failed.

    When other clients are connected, tmux 3.2a can drop the text of a syntax error.
    """
    if not done.returncode:
        return []
    return _decode(done.stderr + done.stdout).splitlines() or ["tmux refused a command"]


def show(template: str, target: str | None = None) -> str:
    """Return the command that prints a format."""
    aim = f"-t {quoted(target)} " if target else ""
    return f"display-message -p {aim}{quoted(template)}"


def scrubbed(variable: str) -> str:
    """Return a format for `variable` without tabs or newlines, which would break a row."""
    return f"#{{s/[\t\n]/ /:{variable}}}"


def as_stored(answer: str, probe: str) -> str:
    """Undo tmux 3.4's printing of `$a` as `\\$a`, which breaks a command that is used again.

    `probe` starts with what this tmux printed for `$a`.
    """
    return answer if probe.startswith("$a") else re.sub(r"\\(?=\$[A-Za-z_{])", "", answer)


def version_of(text: str) -> tuple[int, int]:
    """Parse a version such as `3.3a` or `next-3.6`. A build with no number counts as new."""
    found = re.search(r"(\d+)\.(\d+)", text)
    return (int(found[1]), int(found[2])) if found else (99, 0)


def _find_tmux() -> str | None:
    """Find tmux on PATH. Importing `shutil` for its `which` would slow every load."""
    paths = (os.path.join(folder, "tmux") for folder in os.get_exec_path())
    return next((path for path in paths if os.path.isfile(path) and os.access(path, os.X_OK)), None)


def _encode(commands: Iterable[str]) -> bytes:
    return os.fsencode("".join(f"{line}\n" for line in commands))


def _decode(data: bytes) -> str:
    return data.decode(errors="replace")


def check_version(version: str) -> None:
    if version_of(version) < (3, 2) or version == "3.2":
        raise Failure("version_mismatch", f"tmux {version} is too old; install 3.2a or later")
