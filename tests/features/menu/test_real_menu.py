"""The real agents, driven from the `prefix + A` menu alone."""

import pytest

from harness import wait_for
from harness.menu import arrived, choose, open_menu, shown_pane


@pytest.mark.parametrize("program", ["claude", "codex-0.144", "codex"])
def test_conversation_is_intact_after_start_turn_stop_and_resume_by_keys(lab, program):
    kind = program.partition("-")[0]
    lab.configure(f'[agents.{kind}]\ncommand = "{program}"\n')
    lab.load()
    terminal = lab.attach(100, 30)

    def take_turn(pane, text):
        terminal.paste(text)
        terminal.wait_text(text)
        terminal.keys("Enter")
        wait_for(lambda: text in lab.prompts(), 30, terminal.screen)
        return lab.wait_state(pane, "complete", timeout=60)

    open_menu(terminal)
    if kind == "codex":
        choose(terminal, "x", "Codex: effort")
    terminal.keys("c" if kind == "claude" else "h")
    first = take_turn(arrived(lab, terminal)["pane"], "SAY remembered")

    open_menu(terminal)
    choose(terminal, "1", "Go to")
    terminal.keys("x")
    wait_for(lambda: "Stopped" in lab.tmux("show-messages"), 60, terminal.screen)
    wait_for(lambda: shown_pane(lab, terminal) == "%0")
    open_menu(terminal)
    choose(terminal, "r", "own picker")
    assert first["task"] in terminal.screen(), terminal.screen()
    terminal.keys("Enter")

    again = arrived(lab, terminal)
    terminal.wait_text("SAY remembered")
    after = take_turn(again["pane"], "SAY more")
    assert (after["resumed_from"], after["cwd"]) == (first["id"], str(lab.work))
    assert after["conversation_id"] == first["conversation_id"] is not None
    assert kind == "claude" or after["effort"] == "high"
    assert lab.prompts() == ["SAY remembered", "SAY more"]
