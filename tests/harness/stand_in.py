"""A program that stands in for an agent by showing recorded screens on request."""

import csv
import json
import shlex
from pathlib import Path

from harness.server import Server

RECORDINGS = Path(__file__).resolve().parents[1] / "recordings" / "screens"
SCREENS = {
    "idle": "codex/0.177.3/idle--fresh--120x40.ansi",
    "running": "codex/0.177.3/running--working--120x40.ansi",
    "complete": "codex/0.177.3/idle--after-turn--120x40.ansi",
    "blocked": "codex/0.177.3/blocked--approval-command--120x40.ansi",
    "error": "codex/0.177.3/error--http-400--120x40.ansi",
}
PROGRAM = r"""#!/usr/bin/env python3
import json, os, signal, sys
if sys.argv[1:2] == ["debug"]:
    sys.exit(1)
frames = json.load(open(os.path.join(os.path.dirname(os.path.realpath(__file__)), "frames.json")))

def draw(*_):
    lines, x, y, visible, title = frames[word.strip()]
    cut = max(0, len(lines) - os.get_terminal_size().lines)
    drawn = "".join(f"\033[{number}H{line}" for number, line in enumerate(lines[cut:], 1))
    cursor = f"\033[{y + 1 - cut};{x + 1}H\033[?25{'h' if visible else 'l'}"
    os.write(1, f"\033[0m\033[2J\033]2;{title}\007\033[?7l{drawn}\033[?7h{cursor}".encode())

os.system("stty -echo")
word = "idle"
signal.signal(signal.SIGWINCH, draw)
while word:
    draw()
    word = sys.stdin.readline()
"""


def _frame(row: dict[str, str]) -> list[object]:
    lines = (RECORDINGS / row["path"]).read_text().rstrip("\n").split("\n")
    x, y = map(int, row["cursor"].split(","))
    return [lines, x, y, row["cursor_visible"] == "1", row["title"]]


def install(server: Server) -> Path:
    """Put a `codex` on the server's PATH. Type a key of SCREENS to make it show that screen."""
    program = server.folder / "bin" / "codex"
    if not program.exists():
        with (RECORDINGS / "index.tsv").open() as index:
            rows = {row["path"]: row for row in csv.DictReader(index, delimiter="\t")}
        frames = {word: _frame(rows[path]) for word, path in SCREENS.items()}
        program.with_name("frames.json").write_text(json.dumps(frames))
        program.write_text(PROGRAM)
        program.chmod(0o755)
    return program


def start(server: Server, *states: str, cwd: Path | None = None) -> str:
    """Start one from a shell in a new window, and take it through `states`."""
    pane = server.window(cwd=cwd)
    server.type(pane, shlex.quote(str(install(server))))
    server.wait_state(pane, "idle")
    for state in states:
        show(server, pane, state)
    return pane


def show(server: Server, pane: str, state: str) -> None:
    server.type(pane, state)
    server.wait_state(pane, state)
