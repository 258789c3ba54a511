"""`tmux-agents worktree`, with a sidecar and stand-in agents."""

import json
import shlex
import signal

import pytest

from harness import composer, stand_in
from harness.repositories import new_repository
from harness.waiting import wait_for
from harness.worktree_creation import opened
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


@pytest.mark.slow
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
    assert reasons == ["it is in use by fake-1", "it is in use by bash", "it is in use by sleep"]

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

    assert f"its worktree stays, in {fix.path}" in server.cli("stop", "fake-1").stderr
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
        f"merge {shop.path}.worktrees/fix/ --into nope": "no branch 'nope'",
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
    assert "`worktree merge`" in server.cli("merge", "fix", check=False).stderr
    assert contents(shop) == before


@pytest.mark.slow
def test_check_of_the_repository_runs_and_must_not_edit_what_it_tests(server, shop):
    shop.worktree("fix").commit({"cart": "untidy"})
    server.configure(
        f'[repositories."{server.folder}".worktrees]\nsetup = "true"\n'
        f'[repositories."{shop.path}".worktrees]\ncheck = "echo tidy > cart"'
    )

    assert error_of(server, "merge", "fix")["files"] == ["cart"]
    server.cli("worktree", "merge", "fix", "--commit")
    assert shop("show", "main:cart") == "tidy"


@pytest.mark.slow
def test_tool_that_reports_that_it_runs_stops_a_merge(server, shop):
    fix = shop.worktree("fix")
    fix.write("half", "done")
    server.cli("report", "running", "--pane", server.window(cwd=fix.path))
    assert error_of(server, "merge", "fix", "--commit")["code"] == "agent_busy"


@pytest.mark.slow
def test_exited_agents_name_means_only_its_own_worktree(server, shop):
    other = new_repository(server.folder / "other", server.env)
    server.cli("rename", agent_in(server, other.worktree("task"))["id"], "fix")
    server.cli("stop", "fix")
    old = agent_in(server, shop.at(opened(shop, "fix").path))["name"]

    assert "and also a branch here" in server.cli("worktree", "discard", "fix", check=False).stderr
    server.cli("worktree", "discard", "refs/heads/fix")
    opened(shop, "fix")

    assert error_of(server, "discard", old)["code"] == "not_found"
    assert len(other("worktree", "list").splitlines()) == 2


@pytest.mark.slow
def test_failed_setup_keeps_a_worktree_that_is_in_use_and_runs_again(server, shop):
    stand_in.install(server)
    go, path = server.folder / "go", f"{shop.path}.worktrees/fix"
    waits = f"echo began; until [ -e {go} ]; do sleep 0.1; done; [ -s {go} ] && touch ready.log"
    server.configure(f'[worktrees]\nsetup = "{waits}"')
    spawning = server.popen("spawn", "codex", "--worktree", "fix")
    assert any("began" in line for line in spawning.stderr)
    server.window(cwd=path)

    go.touch()

    assert "stays, because it is in use by bash" in spawning.stderr.read()
    go.write_text("pass")
    server.cli("spawn", "codex", "--worktree", "fix")
    assert "ready.log" in contents(shop.at(path)).files
