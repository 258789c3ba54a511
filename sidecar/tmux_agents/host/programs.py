"""Runs other programs, and reads the environment of the user's own shell."""

from __future__ import annotations

import os
import re
import subprocess
import sys
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from tmux_agents.host.signals import kill_group

# These variables describe the probe's own terminal, shell or login, not the user's set-up.
_NOT_PASSED_ON = re.compile(
    r"_|__PYVENV.*|(OLD)?PWD|SHLVL|PS\d|PROMPT.*|TERM.*|TMUX.*|COLUMNS|LINES|.*_TTY"
)
# Parts the environment from whatever the start-up files print.
_MARK = "tmux-agents-environment"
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


def run(
    argv: Sequence[str],
    cwd: str,
    environment: Mapping[str, str] | None = None,
    timeout: float = 10,
    stdin: int = subprocess.DEVNULL,
) -> RunResult:
    """Run a program with no terminal, without waiting for its background children."""
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        try:
            child = subprocess.Popen(
                argv,
                cwd=cwd,
                env=environment,
                stdin=stdin,
                stdout=output,
                stderr=errors,
                start_new_session=True,
            )
        except (OSError, ValueError) as error:
            return RunResult(False, "", str(error))
        late = ""
        try:
            child.wait(timeout)
        except subprocess.TimeoutExpired:
            kill_group(child.pid)
            child.wait()
            late = f"\nit did not finish within {timeout:g} s"
        output.seek(0)
        errors.seek(0)
        printed = os.fsdecode(output.read()), os.fsdecode(errors.read()) + late
        return RunResult(child.returncode == 0, *printed, child.returncode)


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
