"""A stand-in for Codex that asks to run commands, and logs each key with what it did."""

import json
import os
import shlex
from pathlib import Path

from harness import stand_in
from harness.server import Server
from harness.waiting import wait_for

PROGRAM = r"""#!/usr/bin/env python3
import json, os, select, signal, sys, textwrap, time, tty
folder = os.environ.get("ASKER") or sys.exit(1)
frames = json.load(open(os.path.join(os.path.dirname(folder), "bin", "frames.json")))
control = os.open(folder + "/control", os.O_RDWR)
queue, done, selected, mode, frame = [], [], 0, "reading", "idle"
LABELS = ["Yes, proceed (y)", "Yes, and don't ask again for these files (a)",
          "No, and tell Codex what to do differently (esc)"]

def dialog(columns):
    rows = [f"\u2714 You answered {effect} to {command}" for effect, command in done[-3:]]
    rows += ["", "  Would you like to run the following command?", ""]
    rows += ["  " + row for row in textwrap.wrap("$ " + queue[0], columns - 2)] + [""]
    marks = ["\u203a" if n == selected else " " for n in range(3)]
    rows += [f"{marks[n]} {n + 1}. {label}" for n, label in enumerate(LABELS)]
    return [*rows, "", "  Press enter to confirm or esc to cancel"], 0, len(rows), False, "work"

def draw(*_):
    size = os.get_terminal_size()
    lines, x, y, visible, title = dialog(size.columns) if queue else frames[frame]
    cut = max(0, len(lines) - size.lines)
    drawn = "".join(f"\033[{number}H{line}" for number, line in enumerate(lines[cut:], 1))
    cursor = f"\033[{y + 1 - cut};{x + 1}H\033[?25{'h' if visible else 'l'}"
    os.write(1, f"\033[0m\033[2J\033]2;{title}\007\033[?7l{drawn}\033[?7h{cursor}".encode())

def press(key):
    global selected
    effect, command = None, queue[0] if queue else None
    if queue and mode != "ignoring":
        selected = (selected + {"\033[B": 1, "\033[A": -1}.get(key, 0)) % 3
        chosen = {"1": 0, "y": 0, "2": 1, "3": 2, "\033": 2, "\r": selected}.get(key)
        if chosen is not None:
            effect, selected = ["allow", "allow_always", "deny"][chosen], 0
            done.append((effect, queue.pop(0)))
    with open(folder + "/log", "a") as log:
        entry = {"key": key, "command": command, "effect": effect, "time": time.time()}
        log.write(json.dumps(entry) + "\n")

tty.setcbreak(0)
os.system("stty -icrnl")
signal.signal(signal.SIGWINCH, draw)
while True:
    draw()
    ready = select.select([control] if mode == "busy" else [control, 0], [], [])[0]
    if control in ready:
        for line in os.read(control, 65536).splitlines():
            order = json.loads(line)
            queue[:] = order.get("ask", queue)
            mode, frame = order.get("mode", mode), order.get("frame", frame)
    elif keys := os.read(0, 4096).decode():
        for key in [keys] if keys[0] == "\033" else keys:
            press(key)
"""


class Asker:
    """It is driven through a pipe, so that the only keys in its log are the test's or ours."""

    def __init__(self, server: Server, cwd: Path | None = None) -> None:
        self._server = server
        program = stand_in.install(server).parent.parent / "asker-bin" / "codex"
        if not program.exists():
            program.parent.mkdir()
            program.write_text(PROGRAM)
            program.chmod(0o755)
        self.pane = server.window(cwd=cwd)
        self._folder = server.folder / f"asker-{self.pane[1:]}"
        self._folder.mkdir()
        (self._folder / "log").touch()
        os.mkfifo(self._folder / "control")
        server.type(self.pane, f"ASKER={self._folder} {shlex.quote(str(program))}")
        self.name = server.wait_state(self.pane, "idle")["name"]

    def order(self, **order: object) -> None:
        """`ask` replaces its questions, and `frame` is what it shows when it has none.

        In the `mode` `busy` it reads no key, and in `ignoring` it reads them to no effect.
        """
        with (self._folder / "control").open("w") as control:
            control.write(json.dumps(order) + "\n")

    def ask(self, *commands: str) -> dict:
        """Ask about these commands in turn, and return the first dialog."""
        self.order(ask=commands)
        self._server.wait_state(self.pane, "blocked")
        return self.dialog(commands[0])

    def dialog(self, command: str) -> dict:
        def shown() -> dict | None:
            dialog = self._server.json("dialog", self.pane)["dialog"]
            return dialog if dialog and dialog["summary"] == command else None

        return wait_for(shown, explain=lambda: self._server.screen(self.pane))

    def log(self) -> list[dict]:
        """Each key's `key`, `time`, the `command` that was asked about, and its `effect`."""
        return list(map(json.loads, (self._folder / "log").read_text().split("\n")[:-1]))

    def keys(self) -> list[str]:
        return [entry["key"] for entry in self.log()]

    def answers(self) -> list[tuple[str, str]]:
        return [(entry["effect"], entry["command"]) for entry in self.log() if entry["effect"]]
