"""Launches that wait for another program. Nothing else may wait with them."""

import json

import pytest

from harness import stand_in, wait_for
from harness.faults import restart
from harness.tmux import run

pytestmark = pytest.mark.slow

# As many as the sidecar has threads for its calls to tmux.
CROWD = 32


@pytest.fixture
def slow(server):
    """A program that notes its start in `began`, and runs until there is a file `go`."""
    git = ["git", "-C", server.work, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    run([*git, "init", "-q", "-b", "main"], server.env)
    run([*git, "commit", "-q", "--allow-empty", "-m", "first"], server.env)
    stand_in.install(server)
    (server.folder / "began").touch()
    program = server.folder / "bin/slow"
    program.write_text(
        f"#!/bin/sh\ncd {server.folder}; echo >>began; until [ -e go ]; do sleep 0.5; done\n"
    )
    program.chmod(0o755)
    return program


def wait_began(server, count):
    began = server.folder / "began"
    wait_for(lambda: len(began.read_text()) == count, 90, began.read_text)


def test_crowd_of_worktree_set_ups_delays_no_badge_and_no_command(server, slow):
    server.configure(f"[worktrees]\nsetup = '{slow}; false'")
    server.load()
    pane = stand_in.start(server)
    spawns = [server.popen("spawn", "codex", "--worktree", f"b{n}") for n in range(CROWD)]
    wait_began(server, CROWD)

    stand_in.show(server, pane, "blocked")
    assert server.json("spawn", "codex")["agent"]["state"] == "idle"

    assert [spawn.poll() for spawn in spawns] == [None] * CROWD
    (server.folder / "go").touch()
    assert all("set-up command failed" in spawn.communicate(timeout=60)[1] for spawn in spawns)


@pytest.mark.parametrize("step", ["set-up", "checkout"])
def test_next_sidecar_takes_over_at_once_and_lets_the_slow_step_finish(server, slow, step):
    if step == "set-up":
        # What a set-up leaves running is not waited for.
        server.configure(f"[worktrees]\nsetup = 'sleep 300 & {slow}'")
    else:
        (server.work / ".git/hooks").mkdir(exist_ok=True)
        (server.work / ".git/hooks/post-checkout").symlink_to(slow)
    server.load()
    pane = stand_in.start(server)
    spawn = server.popen("spawn", "codex", "--worktree", "b", "--json")
    wait_began(server, 1)

    restart(server)

    stand_in.show(server, pane, "blocked")
    server.cli("spawn", "codex", "--name", "quick")
    assert {agent["name"] for agent in server.json("list")["agents"]} == {"codex-1", "quick"}
    (server.folder / "go").touch()
    assert json.loads(spawn.communicate(timeout=60)[0])["agent"]["branch"] == "b"
    wait_began(server, 1)
