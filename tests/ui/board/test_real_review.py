"""Reviewing the work of real agents, and real agents that read a diff."""

import json

import pytest

from harness import board, reviewing, wait_for


def spawn(lab, kind, *flags):
    agent = lab.json("spawn", kind, *flags)["agent"]
    if agent["state"] == "blocked":
        lab.trust(agent["pane"])
    return agent


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_comments_reach_the_model_as_one_prompt_after_a_resume(lab, kind):
    work = reviewing.changed_worktree(lab)
    work.write("notes.txt", "\t@cart.py $HOME `é`\r\n!ls logo.png\r\n")
    agent = spawn(lab, kind, "--cwd", work.path)
    lab.cli("send", agent["id"], "SAY hello", "--wait")
    terminal = reviewing.open_diff(lab)
    reviewing.comment(terminal, "price * 2", "/why twice?")
    reviewing.comment(terminal, "@cart.py", "drop this")
    reviewing.comment(terminal, "!ls", "and this\nSAY addressed")
    lab.cli("stop", agent["id"])
    terminal.keys("Escape")
    board.press(terminal, "r resume")
    terminal.wait_text("Brought back 1 agent", 60)
    terminal.wait_text("Tab type")
    terminal.keys("d")

    reviewing.send(terminal, 3)

    wait_for(lambda: len(lab.prompts()) > 1, 60, lab.screens)
    assert lab.prompts()[1].replace("\t", "    ").strip() == (
        "Please address these review comments on your changes.\n\n"
        "cart.py:3\n> +    return price * 2\n/why twice?\n\n"
        "notes.txt:1\n> +    @cart.py $HOME `é`\ndrop this\n\n"
        "notes.txt:2\n> +!ls logo.png\nand this\nSAY addressed"
    )
    lab.cli("wait", agent["name"], "--timeout", "60")
    assert lab.json("read", agent["name"])["reply"] == "addressed"
    assert len(lab.prompts()) == 2


@pytest.mark.parametrize("kind", ["claude", "codex", "pi", "opencode"])
def test_agent_reads_a_diff_with_no_dialog(lab, kind):
    work = reviewing.changed_worktree(lab)
    reviewing.start_in(lab, work)
    reader = spawn(lab, kind, "--cwd", lab.work / "shop")

    for target in ("fake-1", "fix"):
        call = f"MCP read_diff {json.dumps({'target': target})}"
        assert (
            lab.json("send", reader["id"], call, "--wait", "--timeout", "60")["outcome"] == "done"
        )
        result = lab.model.events("tool_result")[-1]["text"]
        assert "+    return price * 2" in result
        assert "+second" in result
