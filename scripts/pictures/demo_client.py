"""Runs the demo with an attached client, whose terminal is the pane of a second private tmux."""

from __future__ import annotations

import contextlib
import os
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
_DEADLINE = 30.0
# The demo's stand-ins have all reached their states.
_READY = "▲2 ✗1 ✓1 ●1"
# The board ignores an answer for half a second after its view changes.
_SETTLED = 0.8
_COLOUR = re.compile(r"\x1b\[[0-9;:]*m")
_OUTER_CONFIG = "set -g status off\nset -g default-terminal screen-256color\nset -s escape-time 0\n"


class PictureError(Exception):
    pass


def without_colours(screen: str) -> str:
    return _COLOUR.sub("", screen)


class DemoClient:
    def __init__(self, scratch: Path) -> None:
        self._scratch = scratch
        # Nothing of the caller's may show, or be touched.
        self._environment = {
            "PATH": os.environ["PATH"],
            "HOME": str(scratch),
            "TMPDIR": str(scratch),
            "SHELL": "/bin/sh",
            "LANG": "C.UTF-8",
            # The plugin's Python environment is here if the checkout is read-only.
            "XDG_DATA_HOME": os.environ.get("XDG_DATA_HOME") or str(Path.home() / ".local/share"),
        }

    @property
    def folder(self) -> Path:
        return next(self._scratch.glob("tmux-agents-demo-*"))

    def start(self) -> None:
        (config := self._scratch / "outer.conf").write_text(_OUTER_CONFIG)
        demo = shlex.quote(str(ROOT / "scripts/tmux-agents"))
        # `cat` keeps an error on the screen.
        self._outer("-f", str(config), "new-session", "-d", "-x80", "-y24", f"{demo} demo; cat")
        self.screen_with("0:start")
        # A notification would cover the status line, and quick keys would pass for a paste.
        self.set_options({"@agents-notify": "off", "assume-paste-time": "0"})
        # Directories then start with `~`, instead of with this run's temporary folder.
        self.tmux("set-environment", "-g", "HOME", str(self.folder))
        self.screen_with(_READY)

    def end(self) -> None:
        """Close the demo's terminal, and wait for it to remove its files."""
        with contextlib.suppress(PictureError):
            self._outer("kill-server")
        deadline = time.monotonic() + _DEADLINE
        while any(self._scratch.glob("tmux-agents-demo-*")) and time.monotonic() < deadline:
            time.sleep(0.05)

    def press(self, *keys: str) -> None:
        for key in keys:
            self._outer("send-keys", key)

    def type(self, text: str) -> None:
        self._outer("send-keys", "-l", text)

    def resize(self, columns: int, rows: int) -> None:
        self._outer("resize-window", f"-x{columns}", f"-y{rows}")

    def tmux(self, *words: str) -> None:
        self._run("tmux", "-S", str(self.folder / "tmux"), *words)

    def set_options(self, options: dict[str, str]) -> None:
        for name, value in options.items():
            self.tmux("set-option", "-g", name, value)

    def command(self, *words: str) -> None:
        self._run(str(self.folder / "bin/tmux-agents"), "-S", str(self.folder / "tmux"), *words)

    def screen_with(self, *patterns: str) -> str:
        """Return the screen, with its colours, once it has matched every pattern for a moment."""
        deadline, since = time.monotonic() + _DEADLINE, time.monotonic()
        while True:
            screen = self._outer("capture-pane", "-p", "-e", "-N")
            text, now = without_colours(screen), time.monotonic()
            if missing := [each for each in patterns if not re.search(each, text)]:
                if now > deadline:
                    raise PictureError(f"the demo never showed {missing}; it shows:\n{text}")
                since = now
            elif now - since >= _SETTLED:
                return screen
            time.sleep(0.1)

    def _outer(self, *words: str) -> str:
        return self._run("tmux", "-u", "-S", str(self._scratch / "outer"), *words)

    def _run(self, *words: str) -> str:
        done = subprocess.run(
            words,
            env=self._environment,
            cwd=self._scratch,
            capture_output=True,
            encoding="utf-8",
            timeout=_DEADLINE,
            check=False,
        )
        if done.returncode:
            raise PictureError(f"{shlex.join(words)} failed: {done.stderr.strip()}")
        return done.stdout


@contextlib.contextmanager
def running_demo() -> Iterator[DemoClient]:
    # The demo takes TMPDIR only if its path is short.
    with tempfile.TemporaryDirectory(prefix="pic", dir="/tmp") as scratch:
        client = DemoClient(Path(scratch).resolve())
        try:
            client.start()
            yield client
        finally:
            client.end()
