"""A window that we named follows its agent, and no other window is renamed."""

import pytest

from harness import wait_for
from harness.repositories import new_repository
from harness.restoring import install, live, restore, spawn, start
from harness.resurrect import crash

pytestmark = pytest.mark.every_tmux


def window_of(server, agent):
    # Some versions of tmux escape a `$`.
    return server.format("#W", agent["pane"]).replace("\\", "")


@pytest.mark.slow
def test_rename_renames_our_window_also_after_a_restart_and_not_for_a_neighbour(server):
    owner = spawn(server, "one")
    spawn(server, "guest", beside=owner["pane"])
    server.cli("rename", "one", "two")
    assert window_of(server, owner) == "two"

    server.cli("sidecar", "restart")
    server.cli("rename", "guest", "visitor")
    assert window_of(server, owner) == "two"
    server.cli("rename", "two", "três.3")
    assert window_of(server, owner) == "três.3"


@pytest.mark.slow
def test_window_that_the_user_named_keeps_its_name_even_if_it_is_the_agents(server):
    renamed, by_hand = spawn(server, "ours"), start(server, "theirs")
    server.tmux("rename-window", "-t", renamed["pane"], "mine")
    server.tmux("rename-window", "-t", by_hand["pane"], "theirs")

    for old, new in (("ours", "mine"), ("mine", "other"), ("theirs", "third")):
        server.cli("rename", old, new)
    server.cli("stop", "third", "--force")

    assert (window_of(server, renamed), window_of(server, by_hand)) == ("mine", "theirs")


@pytest.mark.parametrize("automatic", ["on", "off"])
@pytest.mark.slow
def test_resuming_from_a_split_leaves_one_window_with_the_agents_name(server, automatic):
    server.tmux("set", "-gw", "automatic-rename", automatic)
    shell = server.tmux("split-window", "-PF", "#{pane_id}", "-t", spawn(server, "docs")["pane"])
    server.cli("stop", "docs", "--force")

    resumed = server.json("resume", "docs")["agent"]

    assert window_of(server, resumed) == "docs"
    wait_for(
        lambda: server.format("#W", shell) == "bash", explain=lambda: server.format("#W", shell)
    )
    assert server.tmux("show-options", "-w", "-t", shell) == ""


@pytest.mark.slow
def test_window_passes_to_the_agent_that_stays_in_it(server):
    leaves = spawn(server, "leaves")
    stays = spawn(server, "stays", beside=leaves["pane"])

    server.tmux("break-pane", "-d", "-s", leaves["pane"], "-n", "leaves")

    wait_for(lambda: window_of(server, stays) == "stays")
    server.cli("rename", "stays", "heir")
    server.cli("rename", "leaves", "gone")
    assert (window_of(server, stays), window_of(server, leaves)) == ("heir", "leaves")


def spawn_on(server, branch, name):
    install(server)
    server.cli("spawn", "codex", "--worktree", branch, "--name", name)
    wait_for(lambda: live(server)[name]["conversation_id"])
    return live(server)[name]


@pytest.mark.slow
@pytest.mark.parametrize("branch", ["fix/#12,a}#{pid}#(touch${IFS}x)'\";%H", "0", "größe"])
def test_window_has_any_branchs_name_and_follows_it_until_the_user_names_it(server, branch):
    shop = new_repository(server.work, server.env)
    agent = spawn_on(server, "first", "one")

    def switch(to):
        shop.at(agent["cwd"])("switch", "-qc", to)
        server.cli("rename", agent["id"], f"after-{len(to)}")
        return window_of(server, agent)

    assert window_of(server, agent) == "first"
    assert switch(branch) == branch
    assert switch("second") == "second"
    server.tmux("rename-window", "-t", agent["pane"], "after-6")
    assert switch("the-third") == "after-6"
    assert window_of(server, spawn_on(server, branch, "two")) == branch
    assert not list(server.folder.rglob("x"))


@pytest.mark.slow
def test_restored_window_is_named_for_the_branch_and_is_still_ours(server):
    new_repository(server.work, server.env)
    spawn_on(server, "fix/#1,2", "one")
    server.tmux("rename-window", "-t", spawn_on(server, "other", "two")["pane"], "mine")
    crash(server)

    restore(server)

    one, two = live(server)["one"], live(server)["two"]
    assert (window_of(server, one), window_of(server, two)) == ("fix/#1,2", "mine")
    guest = spawn(server, "guest", beside=one["pane"])
    server.cli("stop", "one", "--force")
    wait_for(lambda: window_of(server, guest) == "guest")
