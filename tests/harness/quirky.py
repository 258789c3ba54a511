"""A stand-in that swallows keys and opens dialogs at bad moments, as real agents do."""

import json
import sys

from harness import ROOT

# The demo's stand-in, with the quirks of real agents. It logs each key and each prompt.
QUIRKY = f"""
import json, sys
sys.path.insert(0, {str(ROOT / "sidecar")!r})
from tmux_agents.ui.demo import demo_stand_in as demo

def log(*entry):
    with open("log", "a") as file:
        print(json.dumps(entry), file=file)

class Quirky(demo.StandIn):
    ignored = []

    def paste(self, text):
        super().paste(text)
        self._asking = "covered" in text
        self.ignored = ["\\r"] * ("swallowed" in text or "behind" in text)

    def press(self, key):
        log("key", key)
        if key == "\\r" and "secret" in self._draft and "Refused" not in str(self._entries):
            return self._entries.append(("!", "Refused: that is private"))
        if key not in self.ignored:
            return super().press(key)
        self.ignored.remove(key)
        if "behind" in self._draft:
            self._entries.append(("?", "Waiting for permission"))

    def _begin(self, prompt):
        log("prompt", prompt.rstrip())
        self.ignored = ["\\x1b"]
        super()._begin(prompt)

demo.StandIn, demo._TURN_SECONDS, demo._SLOW_SECONDS = Quirky, 0.05, 300
demo.main()
"""
BEHIND = """
[[screen.rule]]
name = "behind-the-composer"
state = "blocked"
region = "last_entry"
match = '^[?] Waiting'
"""


def start_quirky(server, *, at_once, knows_refusals=False, clears=True):
    profile = (ROOT / "conf/demo/stand-in.toml").read_text().replace("demo_stand_in", "quirky")
    profile = profile.replace("at_once = true", f"at_once = {str(at_once).lower()}")
    if clears:
        profile = profile.replace("[send]", '[send]\nclear = ["C-u"]')
    if knows_refusals:
        profile = profile.replace("[screen.turn]", "[screen.turn]\nrefused = '^! (?P<text>.*)'")
    server.add_profile("quirky", profile.replace('["Escape"]', '["Escape", "Escape"]') + BEHIND)
    (server.folder / "quirky.py").write_text(QUIRKY)
    (server.work / "log").touch()
    server.load()
    pane = server.window(f"{sys.executable} {server.folder}/quirky.py")
    server.wait_state(pane, "idle")
    return pane


def logged(server, what):
    entries = map(json.loads, (server.work / "log").read_text().splitlines())
    return [value for kind, value in entries if kind == what]
