"""Commands to a tmux server on a private socket."""

import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.waiting import PATIENCE


def run(
    command: Sequence[object],
    env: Mapping[str, str],
    *,
    cwd: Path | None = None,
    stdin: str | None = None,
    check: bool = True,
    timeout: float = 60,
) -> subprocess.CompletedProcess[str]:
    """Run a command to its end. A failure shows what it printed."""
    __tracebackhide__ = True
    words = [str(word) for word in command]
    done = subprocess.run(
        words,
        env=env,
        cwd=cwd,
        input=stdin or "",
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=timeout * PATIENCE,
        check=False,
    )
    if check and done.returncode:
        raise AssertionError(f"{words} exited {done.returncode}\n{done.stdout}{done.stderr}")
    return done


@dataclass(frozen=True)
class Tmux:
    socket: Path
    env: Mapping[str, str]

    def __call__(self, *args: object, stdin: str | None = None, check: bool = True) -> str:
        """Run a tmux command, and return its output without the last newline."""
        __tracebackhide__ = True
        command = ["tmux", "-u", "-S", self.socket, *args]
        done = run(command, self.env, cwd=self.socket.parent, stdin=stdin, check=check)
        return done.stdout.removesuffix("\n")

    def text(self, pane: str, text: str) -> None:
        # tmux takes a final semicolon for the end of the command.
        literal = text[:-1] + r"\;" if text.endswith(";") else text
        self("send-keys", "-t", pane, "-l", "--", literal)

    def paste(self, pane: str, text: str) -> None:
        self("load-buffer", "-b", "harness", "-", stdin=text)
        self("paste-buffer", "-b", "harness", "-d", "-p", "-t", pane)

    def screen(self, pane: str, ansi: bool = False) -> str:
        return self("capture-pane", "-ep" if ansi else "-p", "-t", pane)

    def resize(self, target: str, width: int, height: int) -> None:
        """Correct tmux 3.2a, which ignores the size asked for, and let clients resize later."""
        size = self("display-message", "-p", "-t", target, "#{window_width}x#{window_height}")
        if size != f"{width}x{height}":
            self("resize-window", "-t", target, "-x", width, "-y", height)
            self("set-option", "-wu", "-t", target, "window-size")
