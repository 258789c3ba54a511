"""Hook events on their way from an agent's process to its badge."""

import json
import os
import shutil
import signal
import sys

import pytest

from harness import LAUNCHER, ROOT, composer, mac_tools, wait_for
from harness.programs import needs
from harness.tmux import run

pytestmark = pytest.mark.main_flow

# It draws nothing that a rule knows. Each line typed is an event; `nested` has a child send it.
AGENT = f"""
import subprocess, sys
HOOK = ["sh", "-c", "'{LAUNCHER.with_name("hook")}' --event hooked; :"]
CHILD = [sys.executable, "-c", "import subprocess, sys; subprocess.run(sys.argv[1:])"]
for line in sys.stdin:
    nested, _, event = line.partition("|")
    subprocess.run(CHILD * bool(nested) + HOOK, input=event, text=True)
    print("told", flush=True)
"""
PROFILE = """
[hooks]
running = ["Begin"]
permission = ["Ask"]
finished = ["End"]
[screen.composer]
match = '^never>(?P<text>.*)'
"""


def test_only_the_panes_own_agent_is_heard_and_its_conversation_is_remembered(server):
    program = server.folder / "hooked.py"
    program.write_text(AGENT)
    server.configure("")
    (server.home / ".config/tmux-agents/agents").mkdir()
    (server.home / ".config/tmux-agents/agents/hooked.toml").write_text(PROFILE)
    server.load()
    pane = server.window(f"{sys.executable} {program}")
    server.wait_state(pane, "starting")
    events = server.folder / ".tmux.agents"

    def tell(event, conversation, by=""):
        told = server.screen(pane).count("told")
        payload = json.dumps({"hook_event_name": event, "session_id": conversation})
        server.type(pane, f"{by}|{payload}")
        wait_for(lambda: server.screen(pane).count("told") > told and not os.listdir(events))

    tell("End", "own")
    server.wait_state(pane, "complete", source="hook", conversation_id="own")
    tell("Ask", "other", by="nested")
    assert server.json("explain", pane)["evidence"]["heard"]["ending"] == "finished"

    os.kill(server.json("sidecar", "status")["pid"], signal.SIGKILL)
    wait_for(lambda: server.agent(pane)["conversation_id"] == "own")
    tell("End", "next")
    server.wait_state(pane, "complete", conversation_id="next")

    server.cli("sidecar", "stop")
    assert not events.is_symlink()


@needs("ps", "a system without /proc")
@pytest.mark.parametrize("way", ["as installed", "ps", "macOS's ps"])
def test_event_is_filed_under_the_nearest_ancestor_that_is_no_shell(tmp_path, way):
    text, path = (ROOT / "scripts/hook").read_text(), os.defpath
    if way != "as installed":
        text = text.replace("/proc/", "/no-proc/")
    if way == "macOS's ps":
        # Its `comm` is argv[0], here in a folder with a space in its name.
        ask = f'{shutil.which("ps")} -o ppid= -o args= -p "$1"'
        show = """awk '{ sub("^/", "/my tools/", $2); printf "%7d %s\\n", $1, $2 }'"""
        mac_tools.script(tmp_path / "ps", f"shift $(($# - 1))\n{ask} | {show}")
        path = f"{tmp_path}:{path}"
    hook, events = mac_tools.script(tmp_path / "hook", text), tmp_path / ".socket.agents"
    events.mkdir()
    inner = f"/bin/sh -c '{hook} --event hooked; :'; :"
    login_shell = ["bash", "-c", 'exec -a -bash bash --noprofile -c "$0"', inner]

    run(login_shell, {"PATH": path, "TMUX": f"{tmp_path}/socket,1,0"}, stdin="{}")

    [event] = events.iterdir()
    assert (event.name.split(".")[0], event.read_text()) == (str(os.getpid()), "{}")


@pytest.mark.slow
def test_turn_is_noticed_after_the_hooks_have_fallen_silent(server):
    pane = composer.start(server)
    with (server.home / ".config/tmux-agents/agents/fake.toml").open("a") as profile:
        profile.write('\n[hooks]\nfinished = ["End"]\n')
    event = server.folder / f".tmux.agents/{server.agent(pane)['pid']}.1.fake"
    event.write_text('{"hook_event_name": "End"}')
    server.wait_state(pane, "complete", source="hook")

    answer = server.json("send", pane, "hello", "--wait", "--timeout", "20")

    assert (answer["outcome"], answer["agent"]["source"]) == ("done", "screen")
