"""The board, on real agents."""

import pytest

from harness import board, wait_for

AGENTS = ["claude", "codex-embedded"]


def blocked_on(lab, agent, prompt):
    pane = lab.ready(agent)
    lab.cli("send", pane, prompt)
    lab.wait_state(pane, "blocked", timeout=60)
    return pane


def test_one_command_is_allowed_and_the_next_agents_is_denied_with_a_text(lab):
    blocked_on(lab, "claude", "RUN touch allowed")
    second = blocked_on(lab, "codex-embedded", "RUN touch denied")
    terminal = board.open_popup(lab)

    terminal.wait_text("─ claude-1: blocked")
    board.press(terminal, "y allow")
    terminal.wait_text("$ touch denied")
    board.wait_ready(terminal, "N deny+text")
    terminal.text("NSAY do without")
    terminal.wait_text("SAY do without")
    board.press(terminal, "Enter send")

    wait_for(lambda: "SAY do without" in lab.prompts(), 30, terminal.screen)
    lab.wait_state(second, "complete", timeout=30)
    wait_for((lab.work / "allowed").exists, 30, terminal.screen)
    assert not (lab.work / "denied").exists()


def test_question_takes_a_free_answer(lab):
    blocked_on(lab, "claude", "ASK")
    terminal = board.open_popup(lab)
    board.wait_ready(terminal, "1-9 option")

    board.click(terminal, " text ")
    terminal.wait_text("Esc cancel")
    terminal.text("neither of them")
    terminal.wait_text("neither of them")
    board.press(terminal, "Enter send")

    wait_for(lambda: "neither of them" in str(lab.model.events("tool_result")), 30, terminal.screen)


def test_text_is_typed_into_a_dialogs_own_field_letter_by_letter(lab):
    blocked_on(lab, "claude", "ASK")
    terminal = board.open_popup(lab)
    terminal.keys("Tab")
    board.wait_ready(terminal, "Keys go")

    terminal.keys("3")
    terminal.wait_text("❯ 3.")
    board.wait_ready(terminal, "Keys go")
    for end in range(1, 5):
        terminal.keys("teal"[end - 1])
        terminal.wait_text(f"3. {'teal'[:end]}")
    terminal.keys("Enter")

    wait_for(lambda: "teal" in str(lab.model.events("tool_result")), 30, terminal.screen)


@pytest.mark.parametrize("agent", AGENTS)
def test_typed_prompt_runs_and_the_agent_is_interrupted_stopped_and_resumed(lab, agent):
    old = lab.agent(lab.ready(agent))
    terminal = board.open_popup(lab)
    terminal.keys("Tab")
    terminal.wait_text("Typing into")

    with lab.model.holding():
        terminal.paste("SLOW 1")
        terminal.wait_text("SLOW 1")
        terminal.keys("Enter", "C-]")
        wait_for(lambda: "SLOW 1" in lab.prompts(), 30, terminal.screen)
        board.press(terminal, "i interrupt")
        terminal.wait_text("Interrupted", 30)
    board.press(terminal, "x stop")
    board.press(terminal, "y stop it")
    terminal.wait_text("Stopped", 30)
    board.press(terminal, "r resume")

    terminal.wait_text("Brought back 1 agent", 60)
    (new,) = lab.json("list")["agents"]
    assert new["resumed_from"] == old["id"]
    board.wait_rows(terminal, f"{old['name']} exited", f">{new['name']} {new['state']}")
