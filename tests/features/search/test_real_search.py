"""Searching the records that the real agents write, and resuming what is found."""

import pytest

from harness import board, wait_for
from harness.menu import arrived, choose, open_menu, shown_pane
from harness.tmux import run

PROGRAMS = [
    "claude",
    "cline",
    "codex-0.144",
    "codex",
    "copilot",
    "gemini",
    "pi",
    "opencode",
    "qwen",
]


@pytest.mark.parametrize("program", PROGRAMS)
def test_conversation_is_found_by_what_was_said_and_not_by_boilerplate(lab, program):
    kind = program.partition("-")[0]
    lab.configure(f'[agents.{kind}]\ncommand = "{program}"\n')
    lab.load()
    (lab.work / "note").write_text("kumquat\n")
    skip = ["--permissions", "skip"] * (kind not in ("claude", "pi"))
    # Gemini can lose the output of a command that ends at once.
    prompt = "RUN cat note && sleep 1"
    lab.json("spawn", kind, "--name", "worker", *skip, "--prompt", prompt, "--wait")
    agent = lab.json("send", "worker", 'SAY ein "Überlauf" im Zähler', "--wait")["agent"]
    assert "kumquat" in str(lab.model.events("tool_result"))

    answer = lab.json("search", "ÜBERLAUF", "cat", "done")

    [match] = answer["matches"]
    assert (match["kind"], match["name"], match["cwd"]) == (kind, "worker", str(lab.work))
    assert (match["conversation_id"], answer["warnings"]) == (agent["conversation_id"], [])
    for word in ("kumquat", "the", "sandbox", "tmux", lab.work.name):
        assert lab.json("search", word) == {"v": 1, "matches": [], "warnings": []}


def test_enter_goes_to_a_live_agent_and_resumes_an_exited_one(lab):
    lab.load()
    first = lab.json("spawn", "claude", "--name", "api", "--prompt", "SAY zeppelin", "--wait")
    terminal = lab.attach(110, 30)
    open_menu(terminal)
    choose(terminal, "r", "own picker")
    terminal.text("zeppelin")
    terminal.wait_text("api  live", 30)
    terminal.keys("Enter")
    wait_for(lambda: shown_pane(lab, terminal) == first["agent"]["pane"], 30, terminal.screen)

    lab.json("stop", "api")
    terminal.keys("C-b", "B")
    terminal.wait_text(board.OPEN, 30)
    terminal.text('/"say zeppelin"')
    terminal.wait_text("said: 1 conversation", 30)
    board.press(terminal, "Enter resume")

    terminal.wait_text("Resumed api", 60)
    [again] = lab.json("list")["agents"]
    assert again["conversation_id"] == first["agent"]["conversation_id"]


def test_claude_run_from_a_script_outside_tmux_is_found_and_resumed(lab):
    run(["claude", "-p", "SAY zeppelin"], lab.env, cwd=lab.work, stdin="", timeout=120)
    lab.load()
    terminal = lab.attach(110, 30)
    terminal.text(f"{lab.launcher} resume\n")
    terminal.wait_text("own picker", 30)
    terminal.text("zeppelin")
    terminal.wait_text("1 conversation", 30)
    terminal.keys("Enter")

    terminal.wait_text("claude-1", 60)
    terminal.text(f"{lab.launcher} attach claude-1\n")
    lab.wait_text(arrived(lab, terminal)["pane"], "SAY zeppelin")
