"""From an overlap to a merged branch on the board, with real agents."""

import pytest

from harness import board, wait_for
from harness.repositories import new_repository

AGENTS = ["claude", "codex-embedded"]


@pytest.fixture
def main(lab):
    return new_repository(lab.work, lab.env)


def run(lab, pane, command):
    lab.cli("send", pane, f"RUN {command}")
    lab.wait_state(pane, "blocked", timeout=60)
    lab.approve(pane)
    lab.wait_state(pane, "complete", timeout=60)


def has_edited(lab, agent, worktree):
    lab.load()
    pane = lab.start(agent, cwd=worktree.path)
    lab.wait_state(pane, "idle", timeout=60)
    run(lab, pane, f"echo {worktree.path.name} >README")
    return pane


@pytest.mark.parametrize("agents", [AGENTS, AGENTS[::-1]], ids=lambda agents: agents[1])
def test_overlap_is_told_and_its_conflict_goes_to_the_agent_with_one_key(lab, main, agents):
    terminal = lab.attach(170, 45)
    cart, tax = main.worktree("cart"), main.worktree("tax")
    first, second = has_edited(lab, agents[0], cart), has_edited(lab, agents[1], tax)
    name = lab.agent(second)["name"]
    terminal.wait_text(f"{name} overlaps cart", 30)
    lab.cli("worktree", "merge", first, "--commit")
    tax("commit", "-qam", "tax")

    terminal.keys("C-b", "B")
    board.press(terminal, "M merge")
    terminal.wait_text("Merge tax into main (+1 −3 in 1 file)?")
    board.press(terminal, "m merge")
    board.press(terminal, f"a ask {name} to fix it")

    wait_for(lambda: "tax conflicts with main in README" in lab.prompts()[-1], 30, terminal.screen)
    lab.wait_state(second, "complete", timeout=60)
    run(lab, second, "git merge -X ours --no-edit main")
    board.press(terminal, "M merge")
    board.press(terminal, "m merge")
    terminal.wait_text("Merged tax into main.", 60)
    assert (main.path / "README").read_text() == "tax\n"


@pytest.mark.parametrize("agent", AGENTS)
def test_discarded_agent_is_brought_back_and_resumed_to_resolve_a_conflict(lab, main, agent):
    cart = main.worktree("cart")
    old = lab.agent(has_edited(lab, agent, cart))
    terminal = board.open_popup(lab, 100, 30)

    board.press(terminal, "X discard")
    board.press(terminal, "y discard it")
    terminal.wait_text("Discarded cart.", 60)
    assert not cart.path.exists()
    board.press(terminal, "U undo")
    terminal.wait_text("Brought back cart.", 30)
    board.press(terminal, "r resume")
    terminal.wait_text("Brought back 1 agent", 60)
    (new,) = lab.json("list")["agents"]
    assert (new["resumed_from"], new["cwd"]) == (old["id"], str(cart.path))

    lab.cli("stop", new["id"])
    cart("commit", "-qam", "cart")
    main.commit({"README": "main\n"})
    board.wait_ready(terminal, "r resume")
    board.press(terminal, "M merge")
    board.press(terminal, "s squash")
    board.press(terminal, "a resume it and ask")

    wait_for(lambda: "cart conflicts with main in README" in lab.prompts()[-1], 60, terminal.screen)
    assert lab.json("list")["agents"][0]["conversation_id"] == old["conversation_id"]
