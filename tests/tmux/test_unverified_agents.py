"""Agents that cannot be installed, on a stand-in that draws what they are said to."""

import sqlite3
import stat
from pathlib import Path

import psutil
import pytest

from harness import wait_for

PROGRAM = r"""#!/usr/bin/env python3
import os, re, sys, time, tty
RULE, past, draft, ends = "─" * 100, "", "", 0

def draw(footer="? for shortcuts"):
    screen = f"{past}\n{RULE}\n> {draft}\n{RULE}\n{footer}\033[2A\033[{3 + len(draft)}G"
    if sys.argv[0].endswith("cursor-agent"):
        screen = "  → \033[7mA\033[0;2mdd a follow-up\033[0m\n\n  Auto"
    os.write(1, ("\033[H\033[2J" + screen.replace("\n", "\r\n")).encode())

tty.setraw(0)
os.write(1, b"\033[?2004h")
while ends < 2:
    draw()
    keys = re.sub(r"\033\[20[01]~", "", os.read(0, 4096).decode())
    ends += keys.count("\x04")
    draft += keys.strip("\r\x04")
    if keys.endswith("\r"):
        prompt, draft = draft.strip(), ""
        if prompt == "/quit":
            break
        past += f"\n> {prompt}\n"
        draw("esc to cancel")
        time.sleep(0.5)
        path = prompt.partition("Read and follow ")[2]
        past += f"\n  Got {open(path).read().split() if path else prompt}\n"
"""


def install(server, name):
    program = server.folder / "bin" / name
    program.write_text(PROGRAM)
    program.chmod(0o755)


def test_long_text_goes_by_a_private_file_that_is_pruned_with_its_message(server):
    install(server, "agy")
    pane = server.json("spawn", "agy")["agent"]["pane"]
    server.wait_state(pane, "idle")

    assert server.json("send", pane, "short", "--wait")["reply"] == "Got short"
    assert server.json("send", pane, "one\n\ntwo", "--wait")["reply"] == "Got ['one', 'two']"

    server.wait_state(pane, "complete")
    (file,) = server.home.glob(".local/state/tmux-agents/*/messages/*")
    assert stat.S_IMODE(file.stat().st_mode) == 0o600
    server.cli("stop", pane)
    server.cli("sidecar", "stop")
    store = sqlite3.connect(Path(file.parents[1], "store.sqlite"), isolation_level=None)
    store.execute("UPDATE messages SET created = 0")
    store.close()
    server.cli("list")
    wait_for(lambda: not file.exists())


@pytest.mark.parametrize(
    ("flags", "expected"),
    [
        (["--permissions", "skip"], ["--model", "auto", "--force"]),
        (["--", "--model=mine"], ["--model=mine"]),
    ],
)
def test_cursor_gets_the_auto_model_unless_one_is_named(server, flags, expected):
    install(server, "cursor-agent")
    agent = server.json("spawn", "--json", "cursor", *flags)["agent"]
    assert psutil.Process(agent["pid"]).cmdline()[2:] == expected
