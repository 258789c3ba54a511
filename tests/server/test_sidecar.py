import json
import os
import shutil
import signal
import sqlite3
import stat
import sys

import psutil
import pytest

from harness import stand_in, wait_for
from harness.faults import store_of


def sidecar_pid(server):
    return server.json("sidecar", "status")["pid"]


def successor(server, pid):
    return wait_for(lambda: (new := sidecar_pid(server)) != pid and new, 30)


def test_status_starts_nothing_and_any_other_command_starts_one_sidecar(server):
    assert sidecar_pid(server) is None
    assert not server.plugin_processes()

    racers = [server.popen("list") for _ in range(3)]

    assert [racer.wait(30) for racer in racers] == [0, 0, 0]
    wait_for(lambda: len(server.plugin_processes()) == 2)
    server.cli("sidecar", "stop")
    wait_for(lambda: not server.plugin_processes())


def test_killed_sidecar_comes_back_with_names_and_timers(server):
    server.load()
    pane = stand_in.start(server, "running", "complete")
    doomed = stand_in.start(server)
    server.cli("rename", pane, "keeper")
    before, pid = server.agent(pane), sidecar_pid(server)
    wait_for(lambda: int(server.format("%s")) > before["since"])
    watch = server.popen("watch")
    watch.stdout.readline()
    doomed_pid = server.agent(doomed)["pid"]

    os.kill(pid, signal.SIGSTOP)
    os.kill(doomed_pid, signal.SIGKILL)
    os.kill(pid, signal.SIGKILL)

    successor(server, pid)
    # The stand-in has no record, and the warning about that takes two seconds to come back.
    wait_for(lambda: server.agent(pane)["warning"])
    assert server.json("list")["agents"] == [before]
    assert server.option(doomed, "@agent-state") == ""
    stand_in.show(server, pane, "blocked")
    assert any(json.loads(line)["agent"]["state"] == "blocked" for line in watch.stdout)


@pytest.mark.slow
def test_hung_sidecar_can_be_restarted(server):
    server.cli("list")
    pid = sidecar_pid(server)
    os.kill(pid, signal.SIGSTOP)

    assert server.json("sidecar", "restart")["pid"] not in (pid, None)


def test_caller_with_other_xdg_variables_reaches_the_same_sidecar(server):
    server.cli("list")
    elsewhere = {name: str(server.work) for name in ("XDG_RUNTIME_DIR", "XDG_STATE_HOME")}

    status = json.loads(server.cli("sidecar", "status", "--json", env=elsewhere).stdout)

    assert status["pid"] == sidecar_pid(server)


@pytest.mark.slow
def test_agents_of_a_dead_server_are_lost_and_their_names_free(server):
    server.load()
    old = server.agent(stand_in.start(server))
    server.tmux("kill-server")
    wait_for(lambda: not server.plugin_processes())
    server.boot()
    server.load()

    new = server.agent(stand_in.start(server))

    assert (new["name"], new["pane"]) == (old["name"], old["pane"])
    gone = server.json("list", "--all")["agents"][1]
    assert (gone["id"], gone["state"], gone["reason"]) == (old["id"], "exited", "lost")


@pytest.mark.slow
def test_agent_that_the_server_outlives_has_quit(server):
    server.load()
    server.keys(stand_in.start(server), "C-c")

    wait_for(lambda: server.json("list", "--all")["agents"][0]["reason"] == "quit")


def test_store_from_a_newer_release_is_refused_untouched(server):
    server.cli("list")
    server.cli("sidecar", "stop")
    store = sqlite3.connect(store_of(server))
    store.execute("PRAGMA user_version = 999")
    store.close()
    before = store_of(server).read_bytes()

    failure = server.json("list", check=False)

    assert failure["error_detail"]["code"] == "version_mismatch"
    assert store_of(server).read_bytes() == before
    wait_for(lambda: not server.plugin_processes())


def test_files_and_sockets_are_private(server):
    server.cli("list")
    folders = [store_of(server).parent, *server.folder.glob("run/tmux-agents/*")]

    assert [stat.S_IMODE(folder.stat().st_mode) for folder in folders] == [0o700, 0o700]


@pytest.mark.skipif(sys.platform != "linux", reason="without inotify, the sidecar polls")
def test_sidecar_sleeps_while_nothing_happens(server):
    server.load()
    stand_in.start(server)
    sidecar = psutil.Process(sidecar_pid(server))

    def stays_asleep():
        switches = sidecar.num_ctx_switches()
        with pytest.raises(psutil.TimeoutExpired):
            sidecar.wait(2)
        return sidecar.num_ctx_switches() == switches

    wait_for(stays_asleep, 30)


@pytest.mark.slow
def test_broken_profile_is_named_and_the_default_goes_on_working(server):
    profile = server.home / ".config/tmux-agents/agents/codex.toml"
    profile.parent.mkdir(parents=True)
    profile.write_text("# mine\n[process]\nnames = 1\n")
    server.load()

    stand_in.start(server, "blocked")

    assert f"{profile}:3: process.names must be a string" in server.cli("list").stderr
    profile.unlink()
    assert server.cli("list").stderr == ""


@pytest.mark.slow
def test_sidecar_is_replaced_when_its_runtime_folder_goes(server):
    server.load()
    pane = stand_in.start(server)
    old = psutil.Process(sidecar_pid(server))

    shutil.rmtree(server.folder / "run")

    wait_for(lambda: not old.is_running(), 40)
    stand_in.show(server, pane, "blocked")


def test_damaged_git_file_stops_no_badge(server):
    (server.work / ".git").write_bytes(bytes(40))
    server.load()

    assert server.agent(stand_in.start(server, "blocked"))["branch"] is None
