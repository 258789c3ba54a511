"""The `prefix + S` prompt, over a real agent's pane."""

import pytest

from harness import wait_for
from harness.lab import kind_of


def test_message_from_the_prompt_reaches_the_model_once_and_whole(lab):
    terminal = lab.attach(100, 30)
    pane = lab.ready("claude")
    lab.tmux("select-window", "-t", pane)

    terminal.keys("C-b", "S", "early ")
    terminal.wait_text("To: claude-1")
    terminal.paste("pasted\nlines")
    terminal.keys("C-j", "typed", "Enter")

    assert wait_for(lab.prompts, 30, terminal.screen) == ["early pasted\nlines\ntyped"]
    wait_for(lambda: "Delivered" in lab.tmux("show-messages"), 20, terminal.screen)


@pytest.mark.parametrize(("key", "prompts"), [("C-x", []), ("Enter", ["[from user] /model"])])
def test_slash_command_is_offered_as_a_command(lab, key, prompts):
    terminal = lab.attach(100, 30)
    pane = lab.ready("claude")

    terminal.keys("C-b", "S", "/model")
    terminal.wait_text("To: claude-1")
    terminal.keys("Enter")
    terminal.wait_text("Ctrl-X sends it as a command")
    assert lab.json("outbox")["messages"] == []
    terminal.keys(key)

    lab.wait_state(pane, "complete" if prompts else "blocked")
    assert lab.prompts() == prompts


@pytest.mark.parametrize("agent", ["claude", "codex-daemon"])
def test_selection_from_the_agent_and_a_completed_path_reach_the_model(lab, agent):
    terminal = lab.attach(100, 30)
    (lab.work / "notes.md").write_text("some notes\n")
    pane = lab.ready(agent)
    lab.cli("send", pane, "SAY quotable", "--wait")
    lab.tmux("select-window", "-t", pane)
    lab.tmux("copy-mode", "-t", pane)
    for words in (["search-backward", "quotable"], ["select-word"]):
        lab.tmux("send-keys", "-X", "-t", pane, *words)

    terminal.keys("C-b", "S")
    terminal.wait_text(f"To: {kind_of(agent)}-1")
    terminal.keys("C-l", f"{kind_of(agent)}-1", "Enter")
    terminal.wait_text(f"Inserted the last reply of {kind_of(agent)}-1")
    terminal.keys("compare with @no", "Tab", "Enter")

    wait_for(lambda: "Delivered" in lab.tmux("show-messages"), 30, terminal.screen)
    wait_for(lambda: lab.prompts()[1:], 30, terminal.screen)
    assert lab.prompts()[1:] == ["quotable\nquotable\ncompare with @notes.md"]


@pytest.mark.parametrize("agent", ["claude", "codex-daemon"])
def test_ctrl_s_puts_the_message_into_a_running_agents_queue(lab, agent):
    terminal = lab.attach(100, 30)
    pane = lab.ready(agent)

    with lab.model.holding():
        lab.cli("send", pane, "SLOW 1")
        lab.wait_state(pane, "running")
        terminal.keys("C-b", "S")
        terminal.wait_text(f"To: {kind_of(agent)}-1")
        terminal.keys("SAY steered", "C-s")
        wait_for(lambda: lab.json("outbox")["messages"][-1]["reason"] == "agent_queue", 30)

    wait_for(lambda: any("SAY steered" in each for each in lab.prompts()), 30, terminal.screen)
