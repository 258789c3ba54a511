"""Which pane a hook event or a report is about."""

import sys

from harness import LAUNCHER, ROOT
from harness.tmux import run

HOOKED = f"""
import subprocess
subprocess.run(["{ROOT}/scripts/hook", "--event", "hooked"], input=input(), text=True)
input()
"""


def test_state_lands_on_the_callers_pane_whatever_tmux_pane_says(server):
    profile = "[hooks]\nfinished = ['End']\n[screen.composer]\nmatch = '^never>(?P<text>.*)'"
    server.add_profile("hooked", profile)
    (server.folder / "hooked.py").write_text(HOOKED)
    command = f"{sys.executable} {server.folder}/hooked.py"
    server.load()
    first = server.window(f"exec {command}")
    for variable in (f"TMUX_PANE={first}", "-u TMUX_PANE"):
        pane = server.window(f"exec env {variable} {command}")
        server.wait_state(pane, "starting")
        server.type(pane, '{"hook_event_name": "End"}')
        server.wait_state(pane, "complete", source="hook")
    assert server.option(first, "@agent-state") != "complete"

    shell = server.tmux("split-window", "-dPF", "#{pane_id}", "-t", pane)
    assert server.format("#{@agent-window-state}:#{@agent-state}", shell) == "complete:"
    server.type(shell, f"TMUX_PANE=%0 {LAUNCHER} report running; echo said-$?")
    server.wait_text(shell, "said-0")
    assert [server.option(each, "@agent-report") for each in (shell, "%0")] == ["running", ""]


def test_hook_with_no_pane_marks_none(server):
    run([ROOT / "scripts/hook", "running"], {**server.env, "TMUX": f"{server.socket},1,0"})
    assert server.tmux("show-options", "-p", "-t", "%0") == ""
