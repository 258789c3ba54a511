"""`spawn` with worktrees and with several agents, and `resume` once a worktree has gone."""

import json
import os
import shutil
import signal

import pytest

from harness import board, composer, restoring, stand_in, wait_for
from harness.faults import sidecar_pid
from harness.puppet import Puppet
from harness.repositories import new_repository
from tmux_agents.host.busy_folders import is_busy


@pytest.fixture
def shop(server):
    return new_repository(server.work, server.env)


def with_composer(server, config=""):
    composer.install(server)
    server.configure(
        f"[agents.fake]\ncommand = '{composer.COMMAND}'\n[presets.other]\nkind = 'fake'\n{config}"
    )


def branches(shop):
    return shop("for-each-ref", "--format=%(refname:short)", "refs/heads").split()


def live(server):
    return sorted(agent["name"] for agent in server.json("list")["agents"])


def gate(server, name="go"):
    return f"until [ -e {server.folder}/{name} ]; do sleep 0.1; done"


def test_each_of_several_agents_gets_a_prepared_worktree_and_the_prompt(server, shop):
    shop.write(".worktreeinclude", ".env\n")
    shop.write(".env", "\x1b[31mKEY\n")
    with_composer(server, "[worktrees]\nsetup = 'cat .env'")

    words = ["Fake, other,fake", "--new-worktree", "--prompt", "Fix the cart", "--name", "try"]
    ran = server.cli("spawn", *words, "--json")

    answer = json.loads(ran.stdout)
    names = ["fix-cart-fake", "fix-cart-other", "fix-cart-fake-2"]
    assert [(a["name"], a["worktree"]["branch"]) for a in answer["agents"]] == [
        (f"try-{number}", name) for number, name in enumerate(names, 1)
    ]
    assert "agent" not in answer
    for agent, name in zip(answer["agents"], names, strict=True):
        assert f"{name}: KEY" in ran.stderr.split("\n")
        server.wait_text(agent["pane"], "> Fix the cart")
        assert server.format("#W", agent["pane"]) == name
        assert server.option(agent["pane"], "@agent-place") == f"work@{name}"


@pytest.mark.slow
def test_wait_prints_every_reply_and_one_new_worktree_gives_both_fields(server, shop):
    with_composer(server)

    ran = server.cli("spawn", "fake,other", "--prompt", "hello", "--wait")
    one = server.json("spawn", "fake", "--new-worktree")

    assert ran.stdout.count("I read this: hello") == 2
    assert [line[:9] for line in ran.stdout.split("\n") if "==" in line] == [
        "== fake-1",
        "== fake-2",
    ]
    assert "the same files" in ran.stderr
    assert (one["agents"], one["agent"]["branch"]) == ([one["agent"]], "task")


@pytest.mark.slow
def test_every_entry_is_checked_before_anything_is_made(server, shop):
    stand_in.install(server)
    server.configure(
        f"[presets.outside]\nkind = 'codex'\ncwd = '{server.home}'\n"
        "[presets.named]\nkind = 'codex'\nname = 'user'"
    )
    for words, saying in (
        (["codex,nobody", "--new-worktree"], "no kind of agent"),
        (["codex,claude", "--new-worktree"], "not on PATH"),
        (["codex,", "--new-worktree"], "empty entry"),
        (["codex,outside", "--new-worktree"], "needs a repository"),
        (["codex,named", "--new-worktree"], "labelled `user`"),
        (["codex", "--new-worktree", "--base", "nowhere"], "no 'nowhere' to start from"),
        (["codex", "--new-worktree", "--worktree", "a"], "leave out --worktree"),
        (["codex", "--base", "main"], "--base goes with"),
    ):
        assert saying in server.json("spawn", *words, check=False)["error"]

    assert (live(server), branches(shop)) == ([], ["main"])
    assert server.json("spawn", "codex")["agent"]["name"] == "codex-1"


@pytest.mark.slow
def test_failure_of_one_says_which_started_and_takes_back_only_its_own(server, shop):
    stand_in.install(server)
    server.configure("[presets.bad]\nkind = 'codex'\ncommand = ['sh', '-c', 'echo no licence']")

    failure = server.json("spawn", "bad,codex", "--new-worktree", check=False)

    assert failure["error"].startswith("bad did not start: codex ended as it started:\nno licence")
    assert "codex-2 has started" in failure["error"]
    detail = failure["error_detail"]
    assert (detail["failed"], [a["name"] for a in detail["agents"]]) == (["bad"], ["codex-2"])
    assert branches(shop) == ["main", "task-codex"]


@pytest.mark.slow
def test_flag_wins_over_a_presets_worktree_and_base(server, shop):
    stand_in.install(server)
    shop("branch", "develop")
    server.configure("[presets.own]\nkind = 'codex'\nnew_worktree = true\nbase = 'develop'")

    made = [
        server.json("spawn", "own", *flags)["agent"]["worktree"]
        for flags in ([], ["--worktree", "named", "--base", "main"])
    ]

    assert [(w["branch"], w["base"]) for w in made] == [("task", "develop"), ("named", "main")]


@pytest.mark.slow
@pytest.mark.parametrize("step", ["checkout", "set-up"])
def test_retry_after_a_crash_makes_and_starts_nothing_twice(server, shop, step):
    log = server.folder / "log"
    stall = f"case $PWD in *other) touch {server.folder}/began; {gate(server)};; esac"
    setup = f"echo $PWD >>{log}; {stall if step == 'set-up' else ''}"
    with_composer(server, f"[worktrees]\nsetup = '{setup}'")
    if step == "checkout":
        shop.write(".git/hooks/post-checkout", f"#!/bin/sh\n{stall}\n")
        (shop.path / ".git/hooks/post-checkout").chmod(0o755)
    spawn = server.popen("spawn", "fake,other", "--new-worktree", "--prompt", "hi", "--json")
    wait_for(lambda: (server.folder / "began").exists() and live(server), 30)

    os.kill(sidecar_pid(server), signal.SIGKILL)
    (server.folder / "go").touch()

    agents = json.loads(spawn.communicate(timeout=60)[0])["agents"]
    assert [agent["branch"] for agent in agents] == ["hi-fake", "hi-other"]
    assert (len(live(server)), branches(shop)) == (2, ["hi-fake", "hi-other", "main"])
    assert sorted(log.read_text().split()) == [agent["cwd"] for agent in agents]
    assert len(server.json("outbox")["messages"]) == 2


@pytest.mark.slow
def test_progress_comes_while_it_runs_and_clean_leaves_the_worktree_until_it_is_up(server, shop):
    program = stand_in.install(server)
    server.configure(
        f"[worktrees]\nsetup = 'echo early; {gate(server)}'\n[agents.codex]\n"
        f"command = ['sh', '-c', 'touch began.log; {gate(server, 'up')}; exec {program}']"
    )
    path = server.folder / "work.worktrees/fix"
    spawn = server.popen("spawn", "codex", "--worktree", "fix")

    assert [spawn.stderr.readline() for _ in range(2)][1] == "fix: early\n"
    (server.folder / "go").touch()
    wait_for((path / "began.log").exists)
    assert is_busy(str(path))
    assert server.json("worktree", "clean")["removed"] == []
    (server.folder / "up").touch()
    assert (spawn.wait(30), is_busy(str(path))) == (0, False)


@pytest.mark.slow
def test_worktree_that_is_given_as_the_directory_is_busy_too(server, shop):
    program, path = stand_in.install(server), shop.worktree("fix").path
    server.configure(
        f"[agents.codex]\ncommand = ['sh', '-c', 'touch began.log; {gate(server)}; exec {program}']"
    )
    spawn = server.popen("spawn", "codex", "--cwd", path)
    wait_for((path / "began.log").exists)

    assert is_busy(str(path))
    (server.folder / "go").touch()
    assert (spawn.wait(30), is_busy(str(path))) == (0, False)


@pytest.mark.slow
def test_rules_for_agents_apply_to_each_entry(server, shop):
    shop("branch", "develop")
    server.configure(
        "[presets.wild]\nkind = 'puppet'\npermissions = 'skip'\n"
        "[mcp]\nallow_spawn = true\nmax_spawned = 3"
    )
    ann = Puppet(server, "ann")

    for what, setting in (("puppet,wild", "allow_escalation"), ("puppet," * 3 + "puppet", "max_")):
        assert setting in ann.shell("spawn", what, "--new-worktree")["error"]

    assert (live(server), branches(shop)) == (["ann"], ["develop", "main"])
    one = ann.mcp.call("spawn_agent", kind="puppet", worktree="a", base="develop")["agent"]
    assert server.agent(one["pane"])["worktree"]["base"] == "develop"
    assert len(ann.mcp.call("spawn_agent", kind="puppet,puppet")["results"]) == 2


def stopped_in_worktree(server):
    restoring.install(server)
    agent = server.json("spawn", "codex", "--worktree", "fix/cart")["agent"]
    wait_for(lambda: server.agent(agent["pane"])["conversation_id"])
    return server.json("stop", agent["id"], "--force")["agent"]


@pytest.mark.slow
def test_discarded_agent_is_not_offered_and_resumes_there_after_undo(server, shop):
    agent = stopped_in_worktree(server)
    assert agent["conversation_id"] in server.cli("resume", check=False).stderr
    server.cli("worktree", "discard", "fix/cart")

    board.open_in_pane(server, 120).wait_text("(worktree gone)")
    assert agent["conversation_id"] not in server.cli("resume", check=False).stderr
    for target in (agent["name"], agent["conversation_id"]):
        error = server.json("resume", target, check=False)["error"]
        assert "`tmux-agents worktree undo fix/cart`" in error

    server.cli("worktree", "undo", "fix/cart")
    again = server.json("resume", agent["name"])["agent"]
    assert (again["cwd"], server.format("#W", again["pane"])) == (agent["cwd"], "fix/cart")


@pytest.mark.slow
def test_resume_names_the_agents_own_worktree_among_several_in_the_trash(server, shop):
    agent = stopped_in_worktree(server)
    own = server.json("worktree", "discard", "fix/cart")["removed"]
    server.cli("spawn", "codex", "--name", "later", "--worktree", "fix/cart")
    server.cli("worktree", "discard", "later")

    assert f"undo {own['id']}`" in server.json("resume", agent["id"], check=False)["error"]


@pytest.mark.slow
def test_what_is_left_of_a_worktree_inside_the_repository_is_not_resumed_in(server, shop):
    server.configure("[worktrees]\nfolder = 'trees'")
    agent = stopped_in_worktree(server)
    shutil.rmtree(agent["cwd"])
    os.mkdir(agent["cwd"])

    error = server.json("resume", agent["name"], check=False)["error"]

    assert "is gone" in error
    assert "--worktree fix/cart" in error
