"""How a user hears of agents that they are not looking at."""

import json
import re

import pytest

from harness import stand_in, wait_for

pytestmark = pytest.mark.every_tmux


def job(server, cwd=None):
    pane = server.window("exec cat", cwd)
    server.tmux("rename-window", "-t", pane, "w")
    report(server, pane, "running")
    return pane


def report(server, pane, state):
    server.tmux("set-option", "-p", "-t", pane, "@agent-report", state)
    wait_for(lambda: server.option(pane, "@agent-state") == state)


@pytest.fixture
def told(server):
    """Loads the plugin. Waits for so many notifications, and gives the events of each."""
    file = server.home / "told"
    file.touch()
    server.tmux("rename-window", "sh")
    server.tmux("set-option", "-g", "@agents-notify-command", 'cat >>"$HOME/told"')
    server.load()

    def read(count):
        wait_for(lambda: file.read_text().count("\n") >= count, explain=file.read_text)
        return [
            [f"{e['agent']['name']} {e['event']}{'!' * e['reminder']}" for e in line["events"]]
            for line in map(json.loads, file.read_text().splitlines())
        ]

    return read


def test_notice_leaves_room_for_the_windows_and_goes_when_seen(server, told):
    terminal = server.attach(80, 24)
    first, second = job(server), job(server)
    report(server, first, "blocked")
    terminal.wait_status(r"▲ agent-1 <1m +▲1 ●1 \d\d:\d\d$")
    report(server, second, "error")
    terminal.wait_status(r"0:sh\* 1:w▲ +2:w✗ .*▲1 ✗1 agent-2 failed \d\d:\d\d$")
    terminal.resize(170, 24)
    terminal.wait_status("agent-2 failed work ")
    terminal.keys("C-b", "2")
    terminal.wait_status(r"^(?!.*failed).*2:w✗\*")


@pytest.mark.slow
def test_command_hears_a_burst_once_and_nothing_again_after_a_restart(server, told):
    first, second = job(server), job(server)
    option = ("set-option", "-p", "-t")
    server.tmux(
        *option,
        first,
        "@agent-report",
        "complete",
        ";",
        *option,
        second,
        "@agent-report",
        "blocked",
    )
    burst = ["agent-2 blocked", "agent-1 complete"]
    assert told(1) == [burst]
    server.cli("sidecar", "restart")
    report(server, job(server), "error")
    assert told(2) == [burst, ["agent-3 error"]]


def test_pane_that_the_user_watches_is_not_announced(server, told):
    terminal = server.attach()
    watched, other = job(server), job(server)
    terminal.keys("C-b", "1")
    terminal.wait_status(r"1:w●\*")
    report(server, watched, "blocked")
    report(server, other, "error")
    assert told(1) == [["agent-2 error"]]


@pytest.mark.slow
def test_agent_that_stays_blocked_brings_a_reminder(server, told):
    server.tmux("set-option", "-g", "@agents-notify-reminder", "3")
    report(server, job(server), "blocked")
    assert told(2) == [["agent-1 blocked"], ["agent-1 blocked!"]]


@pytest.mark.slow
def test_attaching_says_what_happened_meanwhile(server, told):
    report(server, job(server), "complete")
    report(server, job(server), "error")
    terminal = server.attach(170, 24)
    terminal.wait_status("while away: agent-2 failed, agent-1 done ")
    terminal.resize(80, 24)
    terminal.wait_status(r"2:w✗.* away: 1 failed \+1 ")


def test_every_way_carries_a_directorys_name_as_text(server, told):
    name = "#[bg=red]<b>;$(id)"
    cwd = server.work / "plain"
    (cwd / ".git").mkdir(parents=True)
    (cwd / ".git/HEAD").write_text(f"ref: refs/heads/{name}\x1b[2J\n")
    sent, written = server.home / "sent", server.home / "written"
    program = server.folder / "bin/notify-send"
    program.write_text(f"#!/bin/sh\nprintf '%s\\n' \"$@\" >{sent}\n")
    program.chmod(0o755)
    server.tmux("set-option", "-g", "@agents-notify", "summary bell terminal terminal-777 desktop")
    terminal = server.attach(200, 24)
    terminal.record(written)
    report(server, job(server), "blocked")
    told(1)
    report(server, job(server, cwd), "error")
    terminal.wait_status(re.escape(f"agent-2 failed plain@{name} "))
    codes = (
        f"\a\x1b]9;tmux-agents: agent-2 failed - plain@{name}\a"
        f"\x1b]777;notify;agent-2 failed;plain@{name.replace(';', ',')}\a"
    )
    wait_for(lambda: codes.encode() in written.read_bytes())
    wanted = "--\nagent-2 failed\nplain@#[bg=red]&lt;b&gt;;$(id)\n"
    wait_for(lambda: sent.exists() and sent.read_text().endswith(wanted))


@pytest.mark.slow
def test_command_that_fails_is_named_in_the_summary(server, told):
    server.tmux("set-option", "-g", "@agents-notify-command", "exit 3")
    terminal = server.attach(170, 24)
    report(server, job(server), "error")
    terminal.wait_status(re.escape("notify failed (command: exit status 3)"))


@pytest.mark.slow
def test_full_context_is_marked_and_announced_once_until_it_drops(server, told):
    rollout = server.home / "rollout-1.jsonl"
    rollout.write_text(json.dumps({"type": "session_meta", "payload": {"id": "1"}}) + "\n")
    pane = server.window(f"exec {stand_in.install(server)} 3>>{rollout}")
    server.tmux("rename-window", "-t", pane, "w")

    def use(percent):
        info = {"last_token_usage": {"total_tokens": percent}, "model_context_window": 100}
        record = {"type": "event_msg", "payload": {"type": "token_count", "info": info}}
        with rollout.open("a") as file:
            print(json.dumps(record), file=file)
        server.cli("explain", pane)
        server.wait_state(pane, "idle", context_percent=percent)

    server.wait_state(pane, "idle")
    terminal = server.attach()
    use(85)
    terminal.wait_status("1:w○◕.*codex-1 /compact ")
    assert "◕" in server.format("#{E:@agents-pane-badge}", pane)
    told(1)
    server.cli("sidecar", "restart")
    use(90)
    report(server, job(server), "error")
    assert told(2) == [["codex-1 context"], ["agent-1 error"]]
    terminal.wait_status("1:w○◕")
    use(10)
    terminal.wait_status("1:w○ ")
    use(80)
    assert told(3)[2] == ["codex-1 context"]
