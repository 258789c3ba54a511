import signal
import subprocess
import sys

import psutil
import pytest

from harness import composer, stand_in, wait_for
from harness.programs import needs_ps
from tmux_agents.host.portable_processes import PortableTable
from tmux_agents.host.processes import ProcTable
from tmux_agents.host.signals import send_signal

pytestmark = pytest.mark.main_flow

needs_proc = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has /proc")
TABLES = [
    pytest.param(ProcTable(), marks=needs_proc),
    pytest.param(PortableTable(), marks=needs_ps),
]


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("python_has_pidfds", [True, False])
def test_process_with_another_start_time_gets_no_signal(table, python_has_pidfds, monkeypatch):
    if not python_has_pidfds:
        monkeypatch.delattr("os.pidfd_open", raising=False)
        monkeypatch.delattr("signal.pidfd_send_signal", raising=False)
    with subprocess.Popen(["sleep", "60"]) as child:
        born = table.get(child.pid).born
        assert not send_signal(table, child.pid, born + 1, signal.SIGKILL)
        assert send_signal(table, child.pid, born, signal.SIGTERM)
        assert child.wait(10) == -signal.SIGTERM


def test_stop_ends_the_turn_first_and_fails_what_waited(server):
    pane = composer.start(server)
    server.cli("send", pane, "slow")
    server.cli("send", pane, "waiting")

    assert server.json("stop", "fake-1")["agent"]["reason"] == "stopped"

    wait_for(lambda: server.json("outbox")["messages"][1]["status"] == "failed")
    assert "waiting" not in server.screen(pane)


def test_interrupt_refuses_a_key_that_would_clear_a_draft(server):
    pane = composer.start(server)
    profile = server.home / ".config/tmux-agents/agents/fake.toml"
    profile.write_text(profile.read_text().replace('["Escape"]', '["C-u"]\nharsh = ["C-u"]'))
    server.cli("list")
    server.cli("send", pane, "slow")
    server.tmux.text(pane, "mine")
    server.wait_text(pane, "> mine")

    assert "would clear the draft" in server.json("interrupt", pane, check=False)["error"]
    assert "> mine" in server.screen(pane)


@pytest.mark.slow
def test_only_force_ends_an_agent_that_ignores_signals_and_it_takes_its_commands(server):
    program = stand_in.install(server)
    stubborn = "import signal, subprocess\nsignal.signal(15, signal.SIG_IGN)\n"
    stubborn += "subprocess.Popen(['nohup', 'sleep', '99'], start_new_session=True)\nimport json"
    program.write_text(program.read_text().replace("import json", stubborn))
    server.load()
    pane = stand_in.start(server, "blocked")
    [command] = psutil.Process(server.agent(pane)["pid"]).children()

    assert "stop --force" in server.json("stop", pane, check=False).get("error", "")
    assert server.json("stop", pane, "--force")["agent"]["reason"] == "stopped"

    wait_for(lambda: not command.is_running() or command.status() == "zombie")
    server.type(pane, "echo shell-$((1 + 1))")
    server.wait_text(pane, "shell-2")


@pytest.mark.slow
def test_suspended_agent_that_redraws_as_it_ends_leaves_the_shell_its_terminal(server):
    program = stand_in.install(server)
    redraws = "import os, signal\n"
    redraws += r"signal.signal(15, lambda *_: os._exit(os.write(1, b'\33[?1049h\33[?1000h')))"
    program.write_text(program.read_text().replace("import json", f"{redraws}\nimport json"))
    server.load()
    pane = stand_in.start(server)
    server.keys(pane, "C-z")
    server.wait_state(pane, "paused")

    server.cli("stop", pane)

    wait_for(lambda: server.format("#{alternate_on}#{mouse_any_flag}", pane) == "00")


@pytest.mark.slow
def test_agent_that_draws_until_it_is_killed_leaves_the_shell_its_terminal(server):
    program = stand_in.install(server)
    draws = r"""import os, threading, time
def spin():
    while os.write(1, b"\33[?1000h"):
        time.sleep(0.0001)
threading.Thread(target=spin).start()
"""
    program.write_text(program.read_text().replace("import json", f"{draws}import json"))
    server.load()
    pane = stand_in.start(server)

    server.cli("stop", pane, "--force")

    server.type(pane, "echo shell-$((1 + 1))")
    server.wait_text(pane, "shell-2")
    assert server.format("#{mouse_any_flag}", pane) == "0"


def test_job_that_only_reports_is_never_signalled(server):
    server.cli("report", "running", "--pane", "%0")

    for words in (["stop"], ["stop", "--force"], ["interrupt"]):
        assert server.json(*words, "%0", check=False)["error_detail"]["code"] == "not_permitted"
