"""Shows what the plugin's bindings run in a popup, whatever that program would draw."""

from collections.abc import Callable

from harness.plugin import copy_of_the_plugin
from harness.server import Server

POPUP = "a popup is open"
_RECORDER = f"""
import os, signal

def on_key(call, action, client, pane, words):
    with open(os.path.expanduser("~/popups"), "a") as file:
        print("key", action, client, pane, *words, file=file)
    print({POPUP!r}, flush=True)
    signal.pause()
"""


def record_popups(server: Server) -> Callable[[], list[str]]:
    """Load a plugin whose keys only show `POPUP`. The result lists the commands that they ran."""
    plugin = copy_of_the_plugin(server.folder / "plugin")
    (plugin / "sidecar/tmux_agents/ui/cli/key_actions.py").write_text(_RECORDER)
    record = server.home / "popups"
    record.touch()
    server.load(plugin)
    return lambda: record.read_text().splitlines()
