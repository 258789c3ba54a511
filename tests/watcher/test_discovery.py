import os
import shutil
import signal
import sys
import time

import pytest

from harness import stand_in, wait_for

pytestmark = pytest.mark.main_flow

both_ways = pytest.mark.parametrize("poll", ["0", "1"])


def names(server, *flags):
    return sorted(agent["name"] for agent in server.json("list", *flags)["agents"])


@both_ways
def test_badge_follows_an_agent_from_start_to_kill(new_server, poll):
    server = new_server(env={"TMUX_AGENTS_POLL": poll})
    server.load()
    pane = stand_in.start(server, "running", "blocked", "running", "complete")
    has_inotify = sys.platform == "linux" and not server.like_darwin
    assert server.json("sidecar", "status")["polling"] is (poll == "1" or not has_inotify)

    server.keys(pane, "C-z")
    agent = server.wait_state(pane, "paused", reason="suspended")
    os.kill(agent["pid"], signal.SIGKILL)

    wait_for(lambda: not server.tmux("show-options", "-p", "-t", pane))
    assert server.format("#{@agent-window-state}#{@agent-session-state}", pane) == ""
    [exited] = server.json("list", "--all")["agents"]
    assert (exited["id"], exited["state"]) == (agent["id"], "exited")


@pytest.mark.slow
def test_agent_is_found_in_the_second_that_it_starts_in_a_busy_pane(server):
    server.load()
    program = stand_in.install(server)
    for number in range(4):
        gate = server.folder / f"gate-{number}"
        pane = server.window(f"until [ -e {gate} ]; do echo wait; sleep 0.02; done; exec {program}")
        server.wait_text(pane, "wait")
        time.sleep(1 - time.time() % 1)
        server.request("list", {})
        gate.touch()
        server.wait_text(pane, "OpenAI Codex")

        assert "failure" not in server.request("explain", {"target": pane})


@pytest.mark.slow
@pytest.mark.parametrize(
    "line",
    [
        "bash -lc 'codex; true'",
        "env A=1 codex --model exec",
        "script -qc codex /dev/null" if sys.platform == "linux" else "script -q /dev/null codex",
        "(exec -a .codex-wrapped python3 $(which codex))",
        "sh ./wrapper/codex",
    ],
)
def test_agent_is_found_once_behind_a_wrapper(server, line):
    program = stand_in.install(server)
    (server.work / "wrapper").mkdir()
    (server.work / "wrapper/codex").write_text(f"sleep 0.3\n{program}\nsleep 0.3\n")
    server.load()
    pane = server.window()

    server.type(pane, line)

    agent = server.wait_state(pane, "idle", kind="codex")
    os.kill(agent["pid"], signal.SIGKILL)
    server.type(pane, "echo back-$((1 + 1))")
    wait_for(lambda: not names(server))
    assert names(server, "--all") == ["codex-1"]


def test_other_programs_are_not_agents(server):
    program = stand_in.install(server)
    shutil.copy(program, program.with_name("claude"))
    (server.work / "claude.md").write_text("drawn")
    lines = ["tail -f claude.md", "claude -p hi", "codex -m x exec hi"]
    # macOS has no setsid command.
    lines.append("perl -MPOSIX -e 'fork ? wait : (setsid, exec qw(codex))'")
    for line in lines:
        pane = server.window()
        server.type(pane, line)
        server.wait_text(pane, "drawn" if "tail" in line else "Codex")
    server.load()
    stand_in.start(server)

    assert names(server, "--all") == ["codex-1"]


def test_agents_from_before_the_load_are_found_in_every_session(server):
    program = stand_in.install(server)
    panes = [server.window(program), server.tmux("new", "-dP", "-F", "#{pane_id}", program)]

    server.load()

    assert all(server.wait_state(pane, "idle") for pane in panes)


@pytest.mark.slow
def test_a_name_is_the_lowest_free_one_and_can_be_changed(server):
    server.load()
    first, second = stand_in.start(server), stand_in.start(server)

    server.cli("rename", "Codex-1", "reviewer")

    assert server.option(first, "@agent-name") == "reviewer"
    assert server.agent(stand_in.start(server))["name"] == "codex-1"
    for name, code in (("REVIEWER", "name_in_use"), ("#(touch x)", "usage"), ("%3", "usage")):
        assert server.json("rename", second, name, check=False)["error_detail"]["code"] == code
    assert names(server) == ["codex-1", "codex-2", "reviewer"]


def test_badge_shows_the_agent_in_front_of_a_suspended_one(server):
    server.load()
    pane = stand_in.start(server)
    server.keys(pane, "C-z")
    server.wait_state(pane, "paused")

    server.type(pane, "codex")

    wait_for(lambda: server.format("#{@agent-name} #{@agent-state}", pane) == "codex-2 idle")
    assert names(server) == ["codex-1", "codex-2"]


def test_dead_and_respawned_panes_lose_and_gain_their_badges(server):
    server.tmux("set", "-g", "remain-on-exit", "on")
    server.load()
    pane = server.window(stand_in.install(server))
    first = server.wait_state(pane, "idle")

    server.tmux("respawn-pane", "-k", "-t", pane)
    second = wait_for(lambda: (now := server.agent(pane)) and now["id"] != first["id"] and now)
    os.kill(second["pid"], signal.SIGKILL)

    wait_for(lambda: not server.option(pane, "@agent-state"))


@pytest.mark.slow
def test_roll_ups_rank_by_need_and_follow_a_moved_pane(server):
    server.load()
    running, blocked = stand_in.start(server, "running"), stand_in.start(server, "blocked")
    roll_up = "#{@agent-window-state} #{@agent-window-pane} #{@agent-session-pane}"
    assert server.format(roll_up, running) == f"running {running} {blocked}"
    shell = server.tmux("split-window", "-dP", "-F", "#{pane_id}", "-t", running)

    server.tmux("move-pane", "-d", "-s", running, "-t", "%0")

    wait_for(lambda: server.format(roll_up, "%0") == f"running {running} {blocked}")
    wait_for(lambda: server.format("#{@agent-window-state}#{@agent-state}", shell) == "")


@pytest.mark.slow
def test_ignored_panes_have_no_badge(server):
    server.load()
    pane = stand_in.start(server)

    server.tmux("set", "-w", "-t", pane, "@agent-ignore", "1")
    wait_for(lambda: not server.option(pane, "@agent-state"))
    assert names(server) == []

    server.tmux("set", "-wu", "-t", pane, "@agent-ignore")
    server.wait_state(pane, "idle")


def test_finished_turn_is_unseen_until_the_user_goes_there(server):
    server.load()
    terminal = server.attach(120, 41)
    pane = stand_in.start(server, "running", "complete")
    assert server.option(pane, "@agent-unseen") == "1"

    terminal.keys("C-b", "n")

    wait_for(lambda: not server.option(pane, "@agent-unseen"))
    assert server.agent(pane)["state"] == "complete"
