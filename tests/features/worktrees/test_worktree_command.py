"""`tmux-agents worktree`, with a sidecar and stand-in agents."""

import json
import shlex
import signal

import pytest

from harness import composer
from harness.repositories import new_repository
from harness.waiting import wait_for
from harness.worktrees import contents


@pytest.fixture
def shop(server):
    composer.install(server)
    return new_repository(server.work, server.env)


def agent_in(server, worktree):
    return server.agent(composer.start(server, server.window(cwd=worktree.path)))


def error_of(server, *words):
    return server.json("worktree", *words, check=False)["error_detail"]


@pytest.mark.main_flow
def test_list_merge_and_undo(server, shop):
    fix, other = shop.worktree("fix"), shop.worktree("other")
    fix.commit({"README": "one\n2\n3\nthree\n"})
    fix.write(".env", "secret\n")
    other.write("README", "uncommitted\n")
    agent = agent_in(server, fix)
    server.configure('[worktrees]\ncheck = "test -f .env && echo passed in $TMUX_AGENTS_BASE"')

    listed = server.json("worktree", "list")
    assert listed["worktrees"][0] == {
        **agent["worktree"],
        "repository": str(shop.path),
        "ours": True,
        "agents": ["fake-1"],
        "changes": {"files": 1, "added": 2, "removed": 1},
        "uncommitted": False,
        "merged": False,
        "overlaps": [{"branch": "other", "files": ["README"]}],
        "problem": None,
    }
    before = contents(fix)

    merged = server.cli("worktree", "merge", "FAKE-1", "--squash")

    assert merged.stdout.startswith("Squashed fix into main")
    assert "Stopped fake-1\nMoved fix to the trash" in merged.stdout
    assert "a shell was in" in merged.stderr
    assert (shop("show", "main:README"), fix.path.exists()) == ("one\n2\n3\nthree", False)
    assert server.agent(agent["pane"]) is None
    assert "The trash holds 1 worktree" in server.cli("worktree", "list").stdout

    undone = server.json("worktree", "undo")
    assert (undone["worktree"]["merged"], undone["agents"][0]["id"]) == (True, agent["id"])
    assert contents(fix) == before


def test_working_agent_stops_a_merge_but_not_a_discard(server, shop):
    fix = shop.worktree("fix")
    fix.commit({"cart": "fixed"})
    pane = agent_in(server, fix)["pane"]
    server.type(pane, "deploy")
    server.wait_state(pane, "blocked")

    assert error_of(server, "merge", "fix")["code"] == "agent_busy"
    assert server.json("worktree", "clean")["removed"] == []
    discarded = server.json("worktree", "discard", "fix")

    assert [agent["state"] for agent in discarded["stopped"]] == ["exited"]
    assert (discarded["removed"]["path"], fix.path.exists()) == (str(fix.path), False)


@pytest.mark.slow
@pytest.mark.parametrize("code", ["conflict", "check_failed"])
def test_one_key_or_a_flag_asks_the_agent_to_mend_what_stops_the_merge(server, shop, code):
    fix = shop.worktree("fix")
    fix.commit({"README": "ours\n"})
    if code == "conflict":
        shop.commit({"README": "theirs\n"})
    server.configure("[worktrees]\ncheck = \"printf '\\\\033[31m2 tests fail\\\\n'; exit 1\"")
    agent, before = agent_in(server, fix), contents(shop)

    detail = error_of(server, "merge", "fix")
    assert (detail["code"], detail["agent"]) == (code, agent["id"])
    assert detail.get("files") == ["README"] or detail["output"] == "2 tests fail"
    assert server.json("outbox")["messages"] == []

    shell = server.window()
    server.type(shell, shlex.join([str(server.launcher), "worktree", "merge", "fix"]))
    server.wait_text(shell, "Ask fake-1 to mend this? [y/N]")
    server.type(shell, "y")
    server.wait_text(agent["pane"], "README" if code == "conflict" else "2 tests fail")
    server.cli("wait", "fake-1", check=False)

    assert error_of(server, "merge", "fix", "--resolve")["message"]["to"] == "fake-1"
    assert (len(server.json("outbox")["messages"]), contents(shop)) == (2, before)


@pytest.mark.slow
def test_commit_made_during_the_check_is_not_merged_and_keeps_the_agent(server, shop):
    fix = shop.worktree("fix")
    checked = fix.commit({"cart": "fixed"})
    pane = agent_in(server, fix)["pane"]
    server.configure('[worktrees]\ncheck = "touch late && git add late && git commit -qm late"')

    merged = server.json("worktree", "merge", "fix")

    assert (shop("rev-parse", "main"), merged["removed"]) == (checked, None)
    assert "newer commits" in merged["warnings"][0]
    assert server.agent(pane)


@pytest.mark.slow
def test_ctrl_c_during_the_check_ends_it_and_merges_nothing(server, shop):
    fix = shop.worktree("fix")
    fix.commit({"cart": "fixed"})
    server.configure('[worktrees]\ncheck = "echo testing; sleep 123.4"')
    before = contents(shop)

    def is_checking():
        return any(each.info["cmdline"] == ["sleep", "123.4"] for each in server.processes())

    merging = server.popen("worktree", "merge", "fix")
    assert "testing\n" in iter(merging.stderr.readline, "")
    wait_for(is_checking)
    assert error_of(server, "discard", "fix")["code"] == "agent_busy"
    merging.send_signal(signal.SIGINT)

    wait_for(lambda: not is_checking())
    assert (merging.wait(), contents(shop)) == (130, before)


@pytest.mark.slow
def test_config_that_cannot_be_read_does_not_skip_the_check(server, shop):
    shop.worktree("fix").commit({"cart": "fixed"})
    server.configure('[worktrees]\ncheck = "false"\nchekc = 1')
    assert error_of(server, "merge", "fix")["code"] == "config"


@pytest.mark.slow
def test_programs_in_the_folder_keep_it(server, shop):
    served, shelled, written = (shop.worktree(name) for name in ("served", "shelled", "written"))
    served.commit({"cart": "fixed"})
    pane = agent_in(server, served)["pane"]
    server.window("exec sleep 600", cwd=served.path)
    server.window(cwd=shelled.path)
    server.window(f"exec sleep 600 3>{written.path}/x.log")
    wait_for((written.path / "x.log").exists)

    assert "sleep (pid" in server.cli("worktree", "discard", "served", check=False).stderr
    merged = server.json("worktree", "merge", "served")
    assert (shop("show", "main:cart"), merged["removed"]) == ("fixed", None)
    assert server.agent(pane)
    reasons = [each["reason"].split(" (")[0] for each in server.json("worktree", "clean")["kept"]]
    assert reasons == ["fake-1 is in it", "it is in use by bash", "it is in use by sleep"]

    server.cli("worktree", "discard", "served", "--force")
    assert not served.path.exists()


@pytest.mark.slow
def test_command_works_from_inside_the_worktree_and_from_the_trash(server, shop):
    fix = shop.worktree("fix")
    shell, command = server.window(cwd=fix.path), f"{server.launcher} worktree"

    server.type(shell, f"{command} discard fix | cat && {command} undo")

    server.wait_text(shell, "Brought back fix")
    assert fix("branch", "--show-current") == "fix"


@pytest.mark.slow
def test_stop_mentions_the_worktree_and_the_exited_agent_names_it(server, shop):
    fix = shop.worktree("fix")
    fix.write("cart", "fixed")
    agent_in(server, fix)

    assert "worktree merge fix" in server.cli("stop", "fake-1").stderr
    assert error_of(server, "merge", "fake-1")["code"] == "uncommitted"
    identity = {"GIT_AUTHOR_NAME": "From the caller"}
    server.cli(
        "worktree", "merge", "fake-1", "--commit", "--message", "Mend", "--keep", env=identity
    )

    assert (shop("log", "-1", "--format=%s, %an"), fix.path.exists()) == (
        "Mend, From the caller",
        True,
    )


@pytest.mark.slow
def test_clean_and_emptying_the_trash(server, shop):
    shop.worktree("old").write("big", "x" * 3000)
    shop.worktree("done")
    old = server.json("worktree", "discard", "old")["removed"]
    assert "1 worktree, 3.0 KiB (old)" in server.cli("worktree", "list").stdout

    planned = server.cli("worktree", "clean", "--dry-run", "--empty-trash").stdout
    assert planned.startswith("Would remove done\nWould delete from the trash: 1 worktree")
    cleaned = server.json("worktree", "clean", "--empty-trash")

    assert ([each["branch"] for each in cleaned["removed"]], cleaned["erased"]["entries"]) == (
        ["done"],
        [old],
    )
    assert error_of(server, "undo", "old")["code"] == "not_found"
    assert server.json("worktree", "undo")["worktree"]["branch"] == "done"


@pytest.mark.slow
def test_agents_may_list_but_never_merge_discard_clean_or_undo(server, shop):
    shop.worktree("fix")
    server.cli("list")
    asked = {"here": str(shop.path), "target": "fix", "via": "mcp"}

    for action in ("merge", "discard", "clean", "undo"):
        assert server.request(f"worktree_{action}", asked)["failure"][0] == "not_permitted"
    assert len(server.request("worktree_list", asked)["answer"]["worktrees"]) == 1


@pytest.mark.slow
def test_bad_input_is_named_and_changes_nothing(server, shop):
    shop.worktree("fix").commit({"cart": "fixed"})
    agent_in(server, shop)
    before = contents(shop)
    cases = {
        "merge": "which one?",
        "merge nope": "is no agent",
        "merge main": "main checkout",
        "discard fake-1": "main checkout",
        "merge fix --squash --rebase": "either",
        "merge fix --message ' '": "empty",
        "discard fix --keep": "goes with `worktree merge`",
        "clean fix": "takes no TARGET",
        "undo": "nothing to undo",
    }

    for line, said in cases.items():
        ran = server.cli("worktree", *shlex.split(line), "--json", check=False)
        assert (ran.returncode > 0, said in json.loads(ran.stdout)["error"]) == (True, True), line
    assert contents(shop) == before
