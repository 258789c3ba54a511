"""One stand-in for Cursor, Kiro and agy, which draws what each is said to."""

import json
from pathlib import Path
from typing import Any

from harness.server import Server

PROGRAMS = {"cursor": "cursor-agent", "kiro": "kiro-cli", "agy": "agy"}
# `slow` runs until it is interrupted. Any other turn is over before it can be seen running.
PROGRAM = r"""#!/usr/bin/env python3
import json, os, re, sys, tty
NAME, RULE = os.path.basename(sys.argv[0]), "─" * 100
draft, running, rows = "", False, 0

def log(**event):
    with open(os.path.expanduser("~/events"), "a") as file:
        print(json.dumps(event), file=file)

def composer():
    if NAME == "cursor-agent":
        text = draft or "\033[7mA\033[0;2mdd a follow-up\033[0m"
        return f"\n  → \0{text}{'      ctrl+c to stop' * running}\n\n  Auto"
    if NAME == "kiro-cli":
        hint = "Kiro is working" if running else "ask a question or describe a task"
        return f"\n{RULE}\nKiro · auto\n\n \0{draft or hint}"
    footer = "esc to cancel" if running else "? for shortcuts"
    return f"\n{RULE}\n> \0{draft}\n{RULE}\n{footer}"

def draw(printed=""):
    global rows
    before, after = composer().split("\0")
    up = "\033[A" * after.count("\n")
    column = len(before.rpartition("\n")[2]) + len(draft) + 1
    screen = "\033[A" * rows + f"\r\033[J{printed}{before}{after}{up}\033[{column}G"
    rows = before.count("\n")
    os.write(1, screen.replace("\n", "\r\n").encode())

def answer(prompt):
    global running
    path = prompt.partition("Read and follow ")[2]
    text = open(path).read().strip() if path else prompt
    log(prompt=text, by_file=bool(path))
    if prompt == "/quit":
        sys.exit()
    running = prompt == "slow"
    mark = " " if NAME == "cursor-agent" else ">"
    return f"\n{mark} {prompt.split()[0]}\n\n  Got {text.split()[0]}\n"

log(argv=sys.argv[1:], cwd=os.getcwd())
tty.setraw(0)
os.write(1, b"\033[?2004h")
draw(answer(sys.argv[sys.argv.index("-i") + 1]) if "-i" in sys.argv else "")
while keys := re.sub(r"\033\[20[01]~", "", os.read(0, 4096).decode()):
    printed = ""
    if keys == ("\x03" if NAME == "cursor-agent" else "\033"):
        running = False
    elif keys.endswith("\r"):
        printed, draft = answer((draft + keys).strip()), ""
    else:
        draft += keys
    draw(printed)
"""


def install(server: Server, kind: str) -> None:
    program = server.folder / "bin" / PROGRAMS[kind]
    program.write_text(PROGRAM)
    program.chmod(0o755)


def events(server: Server, key: str) -> list[dict[str, Any]]:
    """An entry for a launch has `argv`, and an entry for a message has `prompt`."""
    logged = map(json.loads, Path(server.home, "events").read_text().splitlines())
    return [event for event in logged if key in event]
