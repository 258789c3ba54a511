"""The sidecar and the tmux server, stopped, killed, restarted, doubled and updated."""

import contextlib
import os
import shutil
import signal
from pathlib import Path

import psutil
import pytest

from harness import composer, stand_in, wait_for
from harness.faults import FaultScenario, restart, sidecar_pid, summary, wait_badge
from harness.plugin import copy_of_the_plugin


@contextlib.contextmanager
def stopped(pid):
    os.kill(pid, signal.SIGSTOP)
    try:
        yield
    finally:
        os.kill(pid, signal.SIGCONT)


def successor(server, pid, timeout=15):
    return wait_for(lambda: (new := sidecar_pid(server)) != pid and new, timeout)


@pytest.mark.slow
def test_stopped_sidecar_and_stalled_tmux_catch_up(server):
    scenario = FaultScenario(server)
    pid, log = sidecar_pid(server), Path(server.json("sidecar", "status")["log"])

    with stopped(pid):
        server.type(scenario.witness, "blocked")
        # The stamp as it would be a minute later.
        server.tmux("set-environment", "-gh", "TMUX_AGENTS_BEAT", int(server.format("%s")) - 10)
        assert summary(server) == "agents ? "
    wait_badge(server, scenario.witness, "blocked")
    wait_for(lambda: "?" not in summary(server))

    doomed = server.agent(scenario.witness)["pid"]
    with stopped(int(server.format("#{pid}"))):
        os.kill(doomed, signal.SIGKILL)
        wait_for(lambda: "tmux did not answer" in log.read_text(), 30)
    wait_badge(server, scenario.witness, "")

    assert sidecar_pid(server) == pid
    scenario.check_kept()
    scenario.check_arrives_once()


@pytest.mark.slow
def test_server_restarted_under_a_stopped_sidecar_gets_a_new_one_and_no_old_message(server):
    scenario = FaultScenario(server)
    pid, tmux = sidecar_pid(server), psutil.Process(int(server.format("#{pid}")))

    with stopped(pid):
        tmux.kill()
        wait_for(lambda: not tmux.is_running() or tmux.status() == psutil.STATUS_ZOMBIE)
        server.boot()
        server.load()
        assert server.window(composer.COMMAND) == scenario.pane

    wait_badge(server, scenario.pane, "idle")
    assert server.agent(scenario.pane)["name"] == "fake-1"
    assert scenario.fate() == ("failed", "agent_exited")
    assert scenario.text not in server.screen(scenario.pane)
    exited = server.json("list", "--all")["agents"][1:]
    assert sorted((a["name"], a["reason"]) for a in exited) == [
        ("codex-1", "lost"),
        ("keeper", "lost"),
    ]


@pytest.mark.slow
def test_two_servers_in_one_home_share_nothing_and_need_no_locale(new_server):
    first = new_server(env={"LANG": "C", "LC_ALL": "C"})
    shared = ("XDG_STATE_HOME", "XDG_RUNTIME_DIR")
    second = new_server(env={name: first.env[name] for name in shared})
    first.work = first.work / "größe 日本"
    first.work.mkdir()
    one, two = FaultScenario(first, "größe 日本 ✓"), FaultScenario(second, "other")
    assert (one.pane, one.before["cwd"]) == (two.pane, str(first.work))

    two.check_arrives_once()
    second.tmux("kill-server")

    assert one.fate() == ("held", "draft")
    assert "größe 日本 ✓" in first.cli("outbox").stdout
    assert len(first.json("list", "--all")["agents"]) == 2
    one.check_badges()
    one.check_arrives_once()
    assert "other" not in first.screen(one.pane)


@pytest.mark.slow
def test_update_and_loss_of_the_runtime_folder_keep_a_held_message(server):
    scenario, plugin = FaultScenario(server), copy_of_the_plugin(server.folder / "plugin")
    restart(server, plugin)
    pid = sidecar_pid(server)

    (plugin / "sidecar/tmux_agents/__init__.py").write_text('__version__ = "99"\n')
    server.load(plugin)
    pid = successor(server, pid, 30)
    assert server.json("sidecar", "status")["version"] == "99"

    shutil.rmtree(server.folder / "run/tmux-agents")
    scenario.check_kept()
    assert sidecar_pid(server) != pid
    wait_badge(server, server.window(str(stand_in.install(server))), "idle")
    scenario.check_arrives_once()
