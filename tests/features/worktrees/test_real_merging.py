"""A task's whole way, from the spawn to the merge and its undo, on the real agents."""

import pytest

from harness import wait_for
from harness.repositories import new_repository
from harness.worktrees import collect_garbage, contents

# Claude Code refuses to skip its permissions as root.
UNASKED = {"claude": ["--", "--allowedTools=Bash"], "pi": []}


@pytest.fixture
def shop(lab):
    lab.load()
    return new_repository(lab.work, lab.env)


def at_rest(lab, pane):
    """Answer the question about the new folder, if it comes, and wait for the turn to end."""
    if lab.option(pane, "@agent-reason") == "trust":
        lab.trust(pane)
    lab.cli("wait", pane)


@pytest.mark.parametrize("program", ["claude", "codex", "codex-0.144", "gemini", "pi", "opencode"])
def test_conflict_is_mended_by_the_agent_and_undo_lets_it_resume(lab, shop, program):
    kind = program.partition("-")[0]
    lab.configure(f'[agents.{kind}]\ncommand = "{program}"\n[worktrees]\ncheck = "test -f cart"')
    flags = ["--json", "--worktree", "fix", "--name", "worker"]
    agent = lab.json("spawn", kind, *flags, *UNASKED.get(kind, ["--permissions", "skip"]))["agent"]
    pane, fix = agent["pane"], shop.at(agent["worktree"]["path"])
    at_rest(lab, pane)
    lab.cli(
        "send", pane, "RUN echo ours > README; touch cart x.log; git commit -qam ours", "--wait"
    )
    shop.commit({"README": "theirs\n"})

    refused = lab.json("worktree", "merge", "worker", "--commit", "--resolve", check=False)
    lab.cli("wait", pane)
    assert refused["error_detail"]["files"] == ["README"]
    assert lab.prompts()[-1] == refused["error_detail"]["ask"]

    with lab.model.holding():
        lab.cli("send", pane, "SLOW 1")
        lab.wait_state(pane, "running")
        busy = lab.json("worktree", "merge", "worker", check=False)
    assert busy["error_detail"]["code"] == "agent_busy"
    lab.cli("send", pane, "RUN git merge -X ours --no-edit main", "--wait")
    task = lab.agent(pane)["task"]
    merged = lab.json("worktree", "merge", "worker", "--commit", "--squash")

    assert ([each["name"] for each in merged["stopped"]], merged["warnings"]) == (["worker"], [])
    assert (shop("log", "-1", "--format=%s"), shop("show", "main:README")) == (task, "ours")
    assert not fix.path.exists()

    collect_garbage(shop)
    lab.cli("worktree", "undo")
    resumed = lab.json("resume", "worker")["agent"]
    assert (resumed["cwd"], resumed["worktree"]) == (str(fix.path), agent["worktree"])
    assert (fix.path / "x.log").exists()
    assert lab.json("send", "worker", "SAY still here", "--wait")["reply"] == "still here"


@pytest.mark.parametrize("agent", ["claude", "codex-daemon"])
def test_agent_started_by_hand_cannot_discard_its_worktree_but_the_user_can(lab, shop, agent):
    fix = shop.worktree("fix")
    flag = "--allowedTools=Bash" if agent == "claude" else "--yolo"
    pane = lab.start(agent, flag, cwd=fix.path)
    wait_for(lambda: lab.option(pane, "@agent-state") in ("idle", "blocked"), 60)
    at_rest(lab, pane)

    lab.cli("send", pane, f"RUN {lab.launcher} worktree discard fix --json > said", "--wait")
    assert "not_permitted" in (fix.path / "said").read_text()
    before = contents(fix)

    with lab.model.holding():
        lab.cli("send", pane, "SLOW 1")
        lab.wait_state(pane, "running")
        assert len(lab.json("worktree", "discard", "fix")["stopped"]) == 1
    assert not fix.path.exists()
    lab.cli("worktree", "undo")
    assert contents(fix) == before
