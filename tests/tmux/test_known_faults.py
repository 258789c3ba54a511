"""Those kinds in docs/known-faults.md that need tmux, and that no other test reproduces."""

import asyncio
import json
import os
import signal
import sys
import time
from types import SimpleNamespace

import pytest

from harness import LAUNCHER, ROOT, composer, stand_in, wait_for
from harness.tmux import run
from tmux_agents.agents.discovery import find_agents
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.message import Message
from tmux_agents.features.messages.delivery import Delivery
from tmux_agents.host.keyboard import Guard, paste, press
from tmux_agents.host.panes import open_pane
from tmux_agents.host.processes import ProcTable
from tmux_agents.host.tmux import Tmux, show
from tmux_agents.host.tmux_snapshot import take_snapshot
from tmux_agents.watcher.live_agent import LiveAgent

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
HOOKED = f"""
import subprocess
subprocess.run(["{ROOT}/scripts/hook", "--event", "hooked"], input=input(), text=True)
input()
"""
# It logs each batch's number of captures, and fails listings while the file `broken` exists.
WRAPPER = """#!/bin/bash
[[ ${{*: -2}} == "source-file -" ]] || exec {tmux} "$@"
script=$(cat)
[[ ! -e {folder}/broken || $script != *list-panes* ]] || exit 1
grep -c capture-pane <<<"$script" >>{folder}/captures
exec {tmux} "$@" <<<"$script"
"""


@pytest.fixture
def tmux(server, monkeypatch):
    """The plugin's own way to this server, with no sidecar."""
    monkeypatch.setenv("PATH", server.env["PATH"])
    monkeypatch.setenv("LC_ALL", "C")
    return Tmux(str(server.socket))


def add_profile(server, kind, text):
    file = server.home / f".config/tmux-agents/agents/{kind}.toml"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    return file.parent


def start_quirky(server, *, at_once):
    profile = (ROOT / "conf/demo/stand-in.toml").read_text().replace("demo_stand_in", "quirky")
    profile = profile.replace("at_once = true", f"at_once = {str(at_once).lower()}")
    add_profile(server, "quirky", profile.replace('["Escape"]', '["Escape", "Escape"]') + BEHIND)
    (server.folder / "quirky.py").write_text(QUIRKY)
    (server.work / "log").touch()
    server.load()
    pane = server.window(f"{sys.executable} {server.folder}/quirky.py")
    server.wait_state(pane, "idle")
    return pane


def logged(server, what):
    entries = map(json.loads, (server.work / "log").read_text().splitlines())
    return [value for kind, value in entries if kind == what]


def recorder(server, name, beside=None):
    """A pane that takes bracketed pastes, and a function that gives the bytes that it has had."""
    file = server.work / name
    file.touch()
    command = f"stty raw -echo; printf '\\033[?2004hready'; exec cat >{file}"
    split = ("split-window", "-dPF", "#{pane_id}", "-t", beside, command)
    pane = server.tmux(*split) if beside else server.window(command)
    wait_for(lambda: server.format("#{pane_current_command} #{cursor_x}", pane) == "cat 5")
    return pane, file.read_bytes


def guard_of(tmux, pane):
    seen = take_snapshot(tmux, [pane], layout=True)
    return Guard(seen.panes[pane], seen.captures[pane], 0, int(time.time()))


def wrap_tmux(server):
    link = server.folder / "bin/tmux"
    script = WRAPPER.format(tmux=link.resolve(), folder=server.folder)
    link.unlink()
    link.write_text(script)
    link.chmod(0o755)


def test_tmux_takes_text_and_paths_as_they_are_in_any_locale(server, tmux):
    pane, received = recorder(server, "received")
    texts = ["x;", "-x y", "$HOME #{host}", "one\ntwo", "y" * 17_000]
    folder = server.work / "p#Sx"
    folder.mkdir()

    assert tmux.ask([show("é\t|")]) == ["é\t|\n"]
    for text in texts:
        paste(tmux, guard_of(tmux, pane), text, "", [], 0)
    opened = open_pane(tmux, "$0", "name", str(folder), split=False)

    wanted = "".join(f"\x1b[200~{text}\x1b[201~" for text in texts).encode()
    wait_for(lambda: received() == wanted, explain=lambda: received()[:200])
    wait_for(lambda: server.format("#{pane_current_path}", opened) == str(folder))


def test_no_key_goes_to_a_deaf_pane_or_to_a_synchronized_neighbour(server, tmux):
    pane, received = recorder(server, "own")
    neighbour, overheard = recorder(server, "neighbour", beside=pane)
    guard = guard_of(tmux, pane)

    for on, off in (("copy-mode", "copy-mode -q"), ("select-pane -d", "select-pane -e")):
        server.tmux(*on.split(), "-t", pane)
        assert guard_of(tmux, pane).capture.deaf, on
        assert not paste(tmux, guard, "text", "\r", [], 0), on
        server.tmux(*off.split(), "-t", pane)

    server.tmux("set", "-w", "-t", pane, "synchronize-panes", "on")
    assert paste(tmux, guard, "", "\r", [], 0)
    assert press(tmux, guard, "C-c")
    server.tmux.text(neighbour, ".")
    wait_for(lambda: overheard().endswith(b".") and received().endswith(b"."))
    assert (received(), overheard()) == (b"\r\x03.", b".")


def test_no_key_goes_to_a_new_row_or_program_under_the_same_cursor(server, tmux):
    steps = r"printf ready; read x; printf '\rYes? '; read x; exec cat"
    pane = server.window(f"stty -echo; {steps}")
    server.wait_text(pane, "ready")

    guard = guard_of(tmux, pane)
    server.keys(pane, "Enter")
    server.wait_text(pane, "Yes?")
    assert not paste(tmux, guard, "", "\r", [], 0)

    guard = guard_of(tmux, pane)
    server.keys(pane, "Enter")
    wait_for(lambda: server.format("#{pane_current_command}", pane) == "cat")
    assert not paste(tmux, guard, "", "\r", [], 0)


@pytest.mark.slow
def test_agent_that_dies_after_the_last_look_gets_no_paste(server, tmux):
    """Its script goes on, so that tmux sees the same screen and the same program."""
    folder = add_profile(server, "fake", (ROOT / "conf/demo/stand-in.toml").read_text())
    pane = server.window(f"exec 2>/dev/null; {composer.COMMAND}; read -r line; eval $line")
    server.wait_text(pane, "Enter sends")
    table, seen = ProcTable(), guard_of(tmux, pane)
    [found] = find_agents(table, load_profiles(folder)[0].values(), seen.pane.pid)
    agent = LiveAgent("id", "fake-1", "fake", seen.pane, found.process, table)
    agent.identify(found)
    agent.see(seen.capture, time.time())
    assert agent.reading.ready
    fleet, message = SimpleNamespace(tmux=tmux, clients=[]), Message("1", "id", "fake-1", "user", 0)

    os.kill(found.process.pid, signal.SIGKILL)
    wait_for(lambda: table.get(found.process.pid) is None)

    assert not asyncio.run(Delivery(fleet, agent, message, "touch ran", lambda _: None).paste())


@pytest.mark.slow
@pytest.mark.parametrize(("dialog", "enters"), [("covered", 0), ("behind", 1)])
def test_enter_and_its_retry_wait_for_a_dialog_that_follows_the_paste(server, dialog, enters):
    pane = start_quirky(server, at_once=False)

    def is_waiting():
        return [m["reason"] for m in server.json("outbox")["messages"]] == ["blocked"]

    server.popen("send", pane, dialog)
    wait_for(lambda: len(logged(server, "key")) > enters or is_waiting())

    assert logged(server, "key") == ["\r"] * enters


@pytest.mark.slow
def test_messages_sent_together_are_each_submitted_once_though_an_enter_is_swallowed(server):
    pane = start_quirky(server, at_once=True)
    texts = ["swallowed", "one line", "two\nlines", "and\n\nthree"]

    def statuses():
        return [message["status"] for message in server.json("outbox")["messages"]]

    # They gather behind a draft, so that all become free to go at the same moment.
    server.tmux.text(pane, "draft")
    server.wait_text(pane, "> draft")
    for text in texts:
        server.cli("send", pane, text)
    server.keys(pane, "C-u")

    wait_for(lambda: len(logged(server, "prompt")) >= len(texts), 20, lambda: server.screen(pane))
    wait_for(lambda: statuses() == ["delivered"] * len(texts), explain=statuses)
    assert logged(server, "prompt") == texts
    assert logged(server, "key").count("\r") == len(texts) + 1


@pytest.mark.slow
def test_interrupt_presses_nothing_at_rest_and_the_agents_own_keys_until_they_work(server):
    pane = start_quirky(server, at_once=True)

    server.cli("interrupt", pane)
    server.cli("send", pane, "slow")
    assert logged(server, "key") == ["\r"]

    server.wait_state(pane, "running")
    answer = server.json("interrupt", pane, check=False)
    assert logged(server, "key") == ["\r", "\x1b", "\x1b"]
    assert answer["agent"]["state"] == "idle"


@pytest.mark.slow
def test_update_menu_gets_enter_only_on_the_row_that_skips(server):
    program = stand_in.install(server)
    program.rename(program.with_suffix(".py"))
    program.write_text(UPDATE_MENU)
    program.chmod(0o755)

    agent = server.json("spawn", "codex")["agent"]

    assert (server.work / "chosen").read_text() == "3. Skip until next version"
    assert agent["state"] == "idle"


@pytest.mark.slow
def test_state_lands_on_the_callers_pane_whatever_tmux_pane_says(server):
    profile = "[hooks]\nfinished = ['End']\n[screen.composer]\nmatch = '^never>(?P<text>.*)'"
    add_profile(server, "hooked", profile)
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


@pytest.mark.slow
def test_agent_outlasts_odd_fields_and_a_failed_listing_in_the_c_locale(new_server):
    server = new_server(env={"LC_ALL": "C"})
    wrap_tmux(server)
    server.tmux("set", "-p", "-t", "%0", "@agent-attention", "a\tb\nc|d\x1f")
    server.load()
    pane = stand_in.start(server)
    before = server.agent(pane)["id"]

    (server.folder / "broken").touch()
    assert server.json("list", check=False).get("agents") != []
    (server.folder / "broken").unlink()

    assert server.agent(pane)["id"] == before


@pytest.mark.slow
def test_panes_are_read_in_one_call_and_only_when_they_change(server):
    panes = [server.window(stand_in.install(server)) for _ in range(4)]
    for pane in panes:
        server.wait_text(pane, "Ask Codex")
    wrap_tmux(server)
    log = server.folder / "captures"

    def captures_of_a_listing():
        log.write_text("")
        assert len(server.json("list")["agents"]) == len(panes)
        return [int(count) for count in log.read_text().split() if count != "0"]

    assert captures_of_a_listing()[0] == len(panes)
    wait_for(lambda: captures_of_a_listing() == [])
