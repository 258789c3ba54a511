"""The demo's stand-in, which has a real composer, as an agent of the kind `fake`."""

import re
import shlex
import shutil
import sys

from harness.server import ROOT, Server

PROGRAM = ROOT / "sidecar/tmux_agents/ui/demo/demo_stand_in.py"
COMMAND = shlex.join([sys.executable, str(PROGRAM)])


def profile_without_answers() -> str:
    """The earlier release in tests/upgrade refuses a profile that has `[screen.answer]`."""
    text = (ROOT / "conf/demo/stand-in.toml").read_text()
    return re.sub(r"(?m)^\[screen\.answer.*\n(?:.+\n)*\n", "", text)


def install(server: Server) -> None:
    profile = server.home / ".config/tmux-agents/agents/fake.toml"
    if not profile.exists():
        profile.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(next(ROOT.glob("conf/demo/**/stand-in.toml")), profile)
        server.load()


def start(server: Server, pane: str | None = None) -> str:
    """A turn takes 2 s; with `slow` in the prompt 25 s. `deploy` opens a dialog, `fail` fails."""
    install(server)
    pane = pane or server.window()
    server.type(pane, COMMAND)
    server.wait_state(pane, "idle")
    return pane
