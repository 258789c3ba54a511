"""A real tmux client, with an outer tmux as its terminal."""

import re
from pathlib import Path

from harness.tmux import Tmux
from harness.waiting import wait_for

PANE = "terminal:"


class Terminal:
    """What a person sees and types: unlike `send-keys`, its keys reach bindings and menus."""

    def __init__(self, inner: Tmux, socket: Path, width: int, height: int, session: str) -> None:
        self._inner = inner
        self._outer = Tmux(socket, inner.env)
        config = socket.with_suffix(".conf")
        config.write_text("set -g status off\nset -g default-terminal tmux-256color\n")
        self._outer("-f", config, "new-session", "-d", "-s", "terminal", "cat")
        self.resize(width, height)
        client = ["env", "-u", "TMUX", "tmux", "-u", "-S", inner.socket, "attach", "-t", session]
        self._outer("respawn-pane", "-k", "-t", PANE, *client)
        self.name = self._outer("display-message", "-p", "-t", PANE, "#{pane_tty}")

    def is_attached(self) -> bool:
        return self.name in self._inner("list-clients", "-F", "#{client_name}").split()

    def keys(self, *keys: str) -> None:
        self._outer("send-keys", "-t", PANE, *keys)

    def text(self, text: str) -> None:
        self._outer.text(PANE, text)

    def typing_command(self, text: str) -> str:
        """A command for the inner tmux that types `text` on this terminal."""
        return f"run-shell -b 'tmux -S {self._outer.socket} send-keys -l -t {PANE} {text}'"

    def paste(self, text: str) -> None:
        self._outer.paste(PANE, text)

    def screen(self, ansi: bool = False) -> str:
        return self._outer.screen(PANE, ansi)

    def record(self, file: Path) -> None:
        """From now on, keep every byte that is written to this terminal."""
        file.touch()
        self._outer("pipe-pane", "-t", PANE, f"cat >>{file}")

    def status(self) -> str:
        """The bottom line, which holds the status line or a message."""
        return self.screen().split("\n")[-1]

    def wait_text(self, text: str, timeout: float = 10) -> None:
        __tracebackhide__ = True
        wait_for(lambda: text in self.screen(), timeout, self.screen)

    def wait_status(self, pattern: str) -> str:
        __tracebackhide__ = True
        return wait_for(lambda: re.search(pattern, self.status()), 20, self.status).string

    def resize(self, width: int, height: int) -> None:
        self._outer("resize-window", "-t", PANE, "-x", width, "-y", height)

    def close(self) -> None:
        self._outer("kill-server", check=False)
