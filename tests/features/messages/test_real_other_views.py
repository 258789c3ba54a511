"""Only an agent's main conversation gets a message."""

import pytest

from harness import wait_for
from harness.lab import CODEXES
from harness.messages import outcome, send, wait_status


def press_until(lab, pane, key, text):
    lab.keys(pane, key)
    lab.wait_text(pane, text)


def held_for_other_view(lab, pane, *flags):
    message = send(lab, pane, "SAY for-main", *flags)["message"]
    assert outcome(message) == ("held", "other_view"), lab.screen(pane)
    return message


@pytest.mark.main_flow
@pytest.mark.parametrize("flags", [(), ("--now",)], ids=["plain", "now"])
def test_claudes_subagent_gets_no_message_and_no_interrupt(lab, flags):
    pane = lab.ready("claude")
    with lab.model.holding():
        send(lab, pane, "SUB SLOW 8")
        lab.wait_text(pane, "Waiting for 1 background agent")
        press_until(lab, pane, "Down", "❯ ● main")
        press_until(lab, pane, "Down", "enter to view")
        press_until(lab, pane, "Enter", "Message @general-purpose")

        message = held_for_other_view(lab, pane, *flags)
        assert "subagent" in lab.cli("interrupt", pane, check=False).stderr
        assert lab.agent(pane)["state"] == "running"
        press_until(lab, pane, "Up", "❯ ◯ main")
        press_until(lab, pane, "Enter", "● main")
        lab.keys(pane, "Escape")

    wait_status(lab, pane, message, "delivered")
    lab.cli("wait", pane, "--timeout", "60")
    assert lab.prompts().count("SAY for-main") == 1
    assert not any("for-main" in file.read_text() for file in lab.home.rglob("subagents/*.jsonl"))


@pytest.mark.parametrize("agent", CODEXES)
@pytest.mark.parametrize("columns", [80, 160])
def test_codexs_side_thread_gets_no_message(lab, agent, columns):
    pane = lab.ready(agent)
    lab.tmux("resize-window", "-t", pane, "-x", str(columns), "-y", "30")
    send(lab, pane, "SAY first", "--wait", "--timeout", "60")
    send(lab, pane, "/side", "--command")
    lab.wait_text(pane, "Side ")

    message = held_for_other_view(lab, pane)
    assert lab.agent(pane)["state"] == "complete"
    # 0.177 keeps the side thread open, and at 160 columns beside the main one.
    lab.keys(pane, "C-c" if agent == "codex-0.144" else "C-_")

    wait_status(lab, pane, message, "delivered")
    assert lab.json("wait", pane, "--timeout", "60")["agent"]["state"] == "complete"
    assert lab.cli("read", pane).stdout == "for-main\n"


@pytest.mark.parametrize(
    ("agent", "columns"), [("codex-embedded", 120), ("codex-0.144", 120), ("codex-0.144", 36)]
)
def test_codexs_subagent_gets_no_message_even_where_its_label_is_cut_off(lab, agent, columns):
    pane = lab.ready(agent)
    lab.tmux("resize-window", "-t", pane, "-x", str(columns), "-y", "30")
    send(lab, pane, "SUB SAY from-the-subagent", "--wait", "--timeout", "60")
    lab.keys(pane, "M-Right")
    wait_for(lambda: "• from-the-subagent" in lab.screen(pane), explain=lambda: lab.screen(pane))

    message = held_for_other_view(lab, pane)
    lab.keys(pane, "M-Left")

    wait_status(lab, pane, message, "delivered")
    lab.cli("wait", pane, "--timeout", "60")
    assert lab.cli("read", pane).stdout == "for-main\n"
