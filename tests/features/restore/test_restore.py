import json
import os
import signal

import psutil
import pytest

from harness import LAUNCHER, resurrect, wait_for
from harness.puppet import Puppet
from harness.restoring import PLUGIN, live, restore, start
from harness.resurrect import crash

SAVED, RESTORED = "@resurrect-hook-post-save-layout", "@resurrect-hook-post-restore-all"
ROOT = LAUNCHER.parents[1]
CONFIG = f"{PLUGIN}\nrun-shell 'tmux {resurrect.LOAD}'\n"


def hook(server, name):
    return server.tmux("show", "-gqv", name)


@pytest.fixture
def loaded(server):
    server.load()
    return server


@pytest.fixture
def chained(new_server):
    server = new_server(CONFIG)
    wait_for(lambda: hook(server, SAVED))
    return server


def test_agent_returns_with_its_flags_and_without_its_prompt_or_secrets(loaded):
    flags = ["--add-dir", "/usr", "-c", "api.key=hunter2", "--search", "my first prompt"]
    before = start(loaded, "a", *flags)
    crash(loaded)
    assert (restore(loaded, "--dry-run"), live(loaded)) == ({"a": "planned"}, {})

    answer = loaded.json("restore")

    after = answer["agents"][0]["agent"]
    assert all(after[key] == before[key] for key in ("name", "cwd", "conversation_id"))
    line = " ".join(psutil.Process(after["pid"]).cmdline())
    assert "--search --add-dir /usr" in line
    assert answer["warnings"] == ["a had -c api.key, which is not repeated"]
    stored = b"".join(f.read_bytes() for f in loaded.home.glob(".local/state/*/*/store.sqlite*"))
    for private in ("hunter2", "first prompt"):
        assert private not in line
        assert private.encode() not in stored


@pytest.mark.slow
def test_failures_are_named_and_hold_up_nobody(loaded):
    start(loaded, "bad"), start(loaded, "mute", "mute"), start(loaded, "good")
    (loaded.work / "bad/broken").touch()
    crash(loaded)

    assert restore(loaded) == {"bad": "failed", "mute": "no_conversation", "good": "restored"}
    again = loaded.cli("restore", check=False)
    assert (again.returncode, "cannot start today" in again.stdout) == (1, True)
    (loaded.work / "bad/broken").unlink()
    assert restore(loaded) == {"bad": "restored", "mute": "no_conversation"}


@pytest.mark.slow
def test_ended_agents_stay_ended_but_one_that_dies_with_the_server_returns(loaded):
    quits, _, dies = (start(loaded, name) for name in ("quits", "stopped", "dies"))
    os.kill(quits["pid"], signal.SIGTERM)
    wait_for(lambda: any(a["reason"] == "quit" for a in loaded.json("list", "--all")["agents"]), 20)
    loaded.cli("stop", "stopped", "--force")
    os.kill(dies["pid"], signal.SIGTERM)
    wait_for(lambda: not loaded.option(dies["pane"], "@agent-state"))
    crash(loaded)

    assert restore(loaded) == {"dies": "restored"}
    loaded.cli("stop", "dies", "--force")
    crash(loaded)
    assert restore(loaded) == {}


@pytest.mark.slow
def test_agent_stopped_in_the_servers_last_pane_stays_ended(loaded):
    start(loaded, "by-hand")
    loaded.cli("spawn", "codex", "--name", "last")
    wait_for(lambda: live(loaded)["last"]["conversation_id"])
    loaded.cli("stop", "by-hand", "--force")
    loaded.tmux("kill-window", "-a", "-t", live(loaded)["last"]["pane"])

    loaded.cli("stop", "last", "--force", check=False)

    wait_for(lambda: not loaded.plugin_processes(), 30)
    loaded.boot()
    assert restore(loaded) == {}


@pytest.mark.slow
def test_agent_whose_name_is_taken_returns_under_another(loaded):
    before = start(loaded, "a")
    crash(loaded, PLUGIN)
    usurper = loaded.json("rename", start(loaded, "b")["pane"], "A")["agent"]

    answer = loaded.json("restore")

    assert answer["warnings"] == ["the name a is taken, so that agent is now codex-1"]
    assert live(loaded)["codex-1"]["conversation_id"] == before["conversation_id"]
    assert live(loaded)["A"]["id"] == usurper["id"]


@pytest.mark.slow
def test_permissions_return_no_wider_than_they_were(loaded):
    skip = "--dangerously-bypass-approvals-and-sandbox"
    start(loaded, "skips", skip)
    start(loaded, "reads", "--config", "sandbox_mode=read-only")
    start(loaded, "asks")
    crash(loaded)
    (loaded.home / ".codex/config.toml").write_text(
        'approval_policy = "never"\nsandbox_mode = "danger-full-access"'
    )
    loaded.configure('[agents.codex]\nargs = ["-p", "work"]')
    assert restore(loaded, "--dry-run") == {"skips": "planned", "reads": "failed", "asks": "failed"}
    loaded.configure("")

    restore(loaded)

    got = {name: agent["permissions"] for name, agent in live(loaded).items()}
    assert got == {"skips": "skip", "reads": "ask", "asks": "ask"}
    assert "read-only" in " ".join(psutil.Process(live(loaded)["reads"]["pid"]).cmdline())


@pytest.mark.slow
def test_restore_hook_starts_the_sidecar_if_none_is_up(chained):
    start(chained, "a")
    resurrect.save(chained)
    ours = hook(chained, RESTORED)
    crash(chained)
    chained.tmux("set", "-g", RESTORED, ours)
    assert not chained.plugin_processes()

    resurrect.restore(chained)

    chained.wait_state(chained.format("#{pane_id}", "main:1"), "idle", name="a")


def test_nothing_starts_twice(loaded):
    start(loaded, "a")
    other = start(loaded, "b")
    crash(loaded, PLUGIN)
    start(loaded, "theirs", "resume", other["conversation_id"])

    runs = [loaded.popen("restore", "--json") for _ in range(2)]

    counts = sorted(len(json.loads(run.communicate()[0])["agents"]) for run in runs)
    assert (counts, restore(loaded), sorted(live(loaded))) == ([0, 1], {}, ["a", "theirs"])


@pytest.mark.slow
def test_more_server_deaths_lose_nobody(loaded):
    start(loaded, "a")
    crash(loaded)
    crash(loaded)
    assert restore(loaded, "--dry-run") == {"a": "planned"}
    start(loaded, "b")
    for _ in range(2):
        crash(loaded)
        assert restore(loaded) == {"a": "restored", "b": "restored"}


def test_agents_may_not_restore(server):
    assert Puppet(server, "p").shell("restore")["error_detail"]["code"] == "not_permitted"


@pytest.mark.slow
def test_hooks_are_chained_once_and_only_where_resurrect_is_loaded(loaded):
    theirs = f"echo >{loaded.work}/got"
    loaded.tmux("set", "-g", SAVED, theirs)
    loaded.load()
    assert (hook(loaded, SAVED), hook(loaded, RESTORED)) == (theirs, "")
    loaded.tmux(*resurrect.LOAD.split())
    both = wait_for(lambda: hook(loaded, SAVED) != theirs and hook(loaded, SAVED))
    loaded.load()
    assert hook(loaded, SAVED) == both
    loaded.tmux("set", "-g", SAVED, theirs)
    wait_for(lambda: hook(loaded, SAVED) == both)

    resurrect.save(loaded)

    assert (loaded.work / "got").read_text().endswith("/saved layout.txt\n")
    loaded.tmux("set", "-g", "@agents-resurrect", "off")
    wait_for(lambda: (hook(loaded, SAVED), hook(loaded, RESTORED)) == (theirs, ""))


def test_hooks_are_harmless_once_the_plugin_is_deleted(chained, new_server):
    bare = new_server()
    for name in (SAVED, RESTORED):
        bare.tmux("set", "-g", name, hook(chained, name).replace(str(ROOT), str(bare.work)))

    assert resurrect.save(bare).startswith("pane\t")
    resurrect.restore(bare)


@pytest.mark.slow
def test_agents_return_to_their_panes_twice_from_one_save(chained):
    start(chained, "by-hand", "my first\nprompt")
    chained.cli("spawn", "codex", "--name", "spawned")
    wait_for(lambda: live(chained)["spawned"]["conversation_id"])
    assert "prompt" not in resurrect.save(chained)

    for _ in range(2):
        crash(chained, CONFIG)
        wait_for(lambda: hook(chained, RESTORED))
        resurrect.restore(chained)
        resurrect.wait_until_done(chained)
        places = {name: chained.format("#I", a["pane"]) for name, a in live(chained).items()}
        assert places == {"by-hand": "1", "spawned": "2"}

    for agent in live(chained).values():
        os.kill(agent["pid"], signal.SIGTERM)
    chained.type("main:1", "echo shell-$((1 + 1))")
    chained.wait_text("main:1", "shell-2")
    wait_for(lambda: chained.tmux("list-windows", "-F", "#I").split() == ["0", "1"])


@pytest.mark.slow
def test_busy_pane_is_left_alone_and_a_failure_leaves_a_shell(chained):
    start(chained, "busy"), start(chained, "bad")
    resurrect.save(chained)
    (chained.work / "bad/broken").touch()
    crash(chained, CONFIG)
    chained.tmux("set", "-g", RESTORED, "tmux send-keys -t main:1 'sleep 300' Enter")
    wait_for(lambda: "tmux-agents" in hook(chained, RESTORED))

    resurrect.restore(chained)
    resurrect.wait_until_done(chained)

    assert chained.tmux("list-panes", "-aF", "#{pane_current_command}").split()[1:] == [
        "sleep",
        "bash",
    ]
    assert restore(chained, "--dry-run") == {"busy": "planned", "bad": "planned"}
    (log,) = chained.home.glob(".local/state/tmux-agents/*/sidecar.log")
    assert "restore bad: failed" in log.read_text()
    assert "cannot start today" not in log.read_text()
