"""Real agents that start in worktrees, and that are resumed after theirs has gone."""

import pytest

from harness import wait_for
from harness.repositories import Repo


@pytest.fixture
def shop(lab):
    repo = Repo(lab.work, lab.env)
    repo("config", "user.name", "Lab")
    repo("config", "user.email", "lab@example.org")
    repo.commit({"README": ""})
    return repo


def test_one_spawn_gives_claude_and_codex_the_task_in_a_worktree_each(lab, shop):
    lab.load()
    words = ["claude,codex", "--effort", "low", "--new-worktree", "--prompt", "SAY cart"]

    agents = lab.json("spawn", *words)["agents"]

    for agent, kind in zip(agents, ("claude", "codex"), strict=True):
        pane, branch = agent["pane"], f"say-cart-{kind}"
        if agent["state"] == "blocked":
            lab.trust(pane)
        lab.wait_state(pane, "complete", timeout=60, branch=branch)
        assert (lab.cli("read", pane).stdout, lab.format("#W", pane)) == ("cart\n", branch)


@pytest.mark.parametrize("how", ["flag", "tool"])
def test_resume_warns_when_claude_has_removed_its_own_worktree(lab, shop, how):
    pane = lab.ready("claude", *["-w", "side"] * (how == "flag"))
    if how == "tool":
        lab.cli("send", pane, 'MCP EnterWorktree {"name": "side"}', "--wait")
    worktree = lab.json("send", pane, "SAY one", "--wait")["agent"]["worktree"]["path"]
    stopped = lab.json("stop", pane)["agent"]
    assert "(side is gone) " in lab.cli("resume", check=False).stderr

    answer = lab.json("resume", stopped["id"])

    assert answer["warnings"] == [f"{worktree} is gone, so it goes on in {lab.work}"]


def test_claudes_own_worktree_names_its_window_and_is_resumed_in_if_it_has_work(lab, shop):
    lab.load()
    pane = lab.json("spawn", "claude", "--json", "--", "-w", "side")["agent"]["pane"]
    worktree = lab.json("send", pane, "SAY one", "--wait")["agent"]["cwd"]
    wait_for(lambda: lab.format("#W", pane) == "worktree-side")
    shop.at(worktree).write("notes", "")

    answer = lab.json("resume", lab.json("stop", pane)["agent"]["id"])

    assert (answer["agent"]["cwd"], answer["warnings"]) == (worktree, [])
    assert lab.option(answer["agent"]["pane"], "@agent-place") == "work@worktree-side"
