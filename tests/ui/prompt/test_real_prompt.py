"""The `prefix + S` prompt, over a real agent's pane."""

import pytest

from harness import wait_for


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
