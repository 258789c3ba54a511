"""Runs other programs, and reads the environment of the user's own shell."""

from __future__ import annotations

import contextlib
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from tmux_agents.host.signals import kill_group

# These variables describe the probe's own terminal, shell or login, not the user's set-up.
_NOT_PASSED_ON = re.compile(
    r"_|__PYVENV.*|(OLD)?PWD|SHLVL|PS\d|PROMPT.*|TERM.*|TMUX.*|COLUMNS|LINES|.*_TTY"
)
# Parts the environment from whatever the start-up files print.
_MARK = "tmux-agents-environment"
_MOST_AT_ONCE = 32 << 10
_PRINT_ENVIRONMENT = (
    "import os, sys; sys.stdout.buffer.writelines(b'%s=%s\\0' % p for p in os.environb.items())"
)


@dataclass(frozen=True)
class RunResult:
    ok: bool
    output: str
    errors: str
    # None if the program could not be started.
    status: int | None = None

    @property
    def last_words(self) -> str:
        """The end of what it printed, which usually says why it failed."""
        return "\n".join((self.output + self.errors).strip().split("\n")[-12:])


@dataclass(frozen=True)
class Watch:
    """Gets each line as a program prints it, and can end the program."""

    on_line: Callable[[str], None]
    called_off: threading.Event = field(default_factory=threading.Event)


def run(
    argv: Sequence[str],
    cwd: str,
    environment: Mapping[str, str] | None = None,
    timeout: float = 10,
    stdin: int = subprocess.DEVNULL,
    watch: Watch | None = None,
) -> RunResult:
    """Run a program with no terminal, without waiting for its background children.

    With a `watch`, the program's errors count as its output.
    """
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=environment,
                stdin=stdin,
                stdout=output,
                stderr=output if watch else errors,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return RunResult(False, "", str(error))
        late = ""
        try:
            if watch:
                _follow(child, output.fileno(), timeout, watch)
            else:
                child.wait(timeout)
        except subprocess.TimeoutExpired:
            kill_group(child.pid)
            child.wait()
            late = f"\nit did not finish within {timeout:g} s"
        output.seek(0)
        errors.seek(0)
        printed = os.fsdecode(output.read()), os.fsdecode(errors.read()) + late
        return RunResult(child.returncode == 0, *printed, child.returncode)


def _follow(child: subprocess.Popen[bytes], output: int, timeout: float, watch: Watch) -> None:
    """Read its output from a file. A pipe would end the program if this process died."""
    deadline, offset, rest = time.monotonic() + timeout, 0, b""
    while child.returncode is None:
        if time.monotonic() > deadline or watch.called_off.is_set():
            raise subprocess.TimeoutExpired(child.args, timeout)
        with contextlib.suppress(subprocess.TimeoutExpired):
            child.wait(0.1)
        # Nobody could read a flood, so only its end is passed on.
        offset = max(offset, os.fstat(output).st_size - _MOST_AT_ONCE)
        new = os.pread(output, _MOST_AT_ONCE, offset)
        offset += len(new)
        ending = b"" if child.returncode is None else b"\n"
        # A progress bar ends its lines with a carriage return.
        *lines, rest = re.split(rb"[\r\n]", rest[-_MOST_AT_ONCE:] + new + ending)
        for line in filter(bytes.strip, lines):
            watch.on_line(os.fsdecode(line))


def shell_environment(shell: str, base: Mapping[str, str]) -> dict[str, str]:
    """Return what an interactive login shell adds to `base`, as nvm and mise do to PATH."""
    # Start-up files often launch tmux unless they are already inside it.
    inside = {**base, "TMUX": base.get("TMUX") or "probe"}
    # These words mean the same to every shell, fish and nushell included.
    probe = "/usr/bin/env -0"
    if sys.platform == "darwin":
        # Not every macOS has `env -0`.
        inside |= {"TMUX_AGENTS_RUN": sys.executable, "TMUX_AGENTS_CODE": _PRINT_ENVIRONMENT}
        probe = """/bin/sh -c 'exec "$TMUX_AGENTS_RUN" -ISc "$TMUX_AGENTS_CODE"'"""
    ran = run(
        [shell, "-l", "-i", "-c", f"/bin/echo {_MARK}; {probe}"], os.path.expanduser("~"), inside
    )
    entries = ran.output.rpartition(f"{_MARK}\n")[2].split("\0")[:-1]
    pairs = (entry.partition("=") for entry in entries)
    return {
        name: value
        for name, _, value in pairs
        if name.isidentifier() and base.get(name) != value and not _NOT_PASSED_ON.fullmatch(name)
    }
