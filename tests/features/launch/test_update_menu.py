"""Codex's offer to update itself, which a spawn must decline."""

from types import SimpleNamespace

from harness import RECORDINGS, stand_in
from harness.readings import PROFILES
from tmux_agents.core.origin import Origin
from tmux_agents.core.screens.classify import classify
from tmux_agents.core.screens.reading import View
from tmux_agents.features.launch.update_menu import highlighted

# It drops the first key, as Codex does while the menu opens.
UPDATE_MENU = r"""#!/usr/bin/env python3
import os, sys, termios, tty
if sys.argv[1:2] != ["debug"]:
    rows, row = ["1. Update now", "2. Skip", "3. Skip until next version"], -1
    modes = termios.tcgetattr(0)
    tty.setcbreak(0)
    while True:
        lines = (f"{'›' if n == max(row, 0) else ' '} {text}" for n, text in enumerate(rows))
        print("\33[2J\33[H" + "\n".join(lines), flush=True)
        if os.read(0, 9) == b"\n":
            break
        row = (row + 1) % 3
    open("chosen", "w").write(rows[max(row, 0)])
    termios.tcsetattr(0, termios.TCSANOW, modes)
    program = os.path.join(os.path.dirname(__file__), "codex.py")
    os.execv(program, [program])
"""


def test_only_the_known_live_update_menu_of_our_own_launch_is_answered():
    menu = (RECORDINGS / "screens/codex/0.177.3/blocked--update-menu--80x24.ansi").read_text()

    def row(screen, launched=True):
        view, profile = View(screen), PROFILES["codex"]
        reading, capture = classify(profile.screen, view), SimpleNamespace(view=view)
        origin = Origin(launched=launched)
        return highlighted(
            SimpleNamespace(profile=profile, origin=origin, verdict=reading, capture=capture)
        )

    assert row(menu)[1] == "1. Update now"
    assert row(menu, launched=False) is None
    assert row(menu.replace("next version\n", "next version\n  4. Always update\n")) is None
    assert row(f"{menu.rstrip()}\n$ ") is None


def test_update_menu_gets_enter_only_on_the_row_that_skips(server):
    program = stand_in.install(server)
    program.rename(program.with_suffix(".py"))
    program.write_text(UPDATE_MENU)
    program.chmod(0o755)

    agent = server.json("spawn", "codex")["agent"]

    assert (server.work / "chosen").read_text() == "3. Skip until next version"
    assert agent["state"] == "idle"
