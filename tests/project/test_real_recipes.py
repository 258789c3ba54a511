"""The scripts in docs/teamwork.md and docs/unattended.md, as they stand there."""

import json
import re
import shlex

import pytest

from harness import ROOT, wait_for
from harness.lab import AGENTS
from harness.tmux import run
from tmux_agents.features.messages.retries import PROMPT


def recipe(lab, heading, *arguments, cwd=None, check=True):
    pages = (ROOT / f"docs/{page}.md" for page in ("teamwork", "unattended"))
    _, section = "".join(page.read_text() for page in pages).split(f"# {heading}\n")
    script = re.search(r"```sh\n(.*?)```", section, re.DOTALL)[1]
    link = lab.folder / "bin/tmux-agents"
    if not link.exists():
        link.symlink_to(ROOT / "scripts/tmux-agents")
    env = {**lab.env, "TMUX": f"{lab.socket},0,0"}
    return run(["sh", "-c", script, "sh", *arguments], env, cwd=cwd or lab.work, check=check)


def delay_claudes_server(lab):
    """So that Claude is ready for a prompt well before it has our tools."""
    real, slow = ROOT / "scripts/tmux-agents", lab.folder / "scripts/tmux-agents"
    slow.parent.mkdir()
    slow.write_text(f'#!/bin/sh\nsleep 2\nexec {shlex.quote(str(real))} "$@"\n')
    slow.chmod(0o755)
    path = lab.home / ".claude.json"
    settings = json.loads(path.read_text())
    settings["mcpServers"]["tmux_agents"]["command"] = str(slow)
    path.write_text(json.dumps(settings))


def test_author_gets_its_reviewers_findings(lab):
    ask = {"target": "reviewer", "message": "Review it.\nSAY off-by-one", "wait": True}

    recipe(lab, "A reviewer", f"MCP send_message {json.dumps(ask)}")

    [result] = lab.model.events("tool_result")
    assert json.loads(result["text"])["reply"] == "off-by-one"
    assert [agent["name"] for agent in lab.json("list")["agents"]] == ["author"]


def test_work_fans_out_over_worktrees_and_its_replies_are_collected(lab):
    identity = ["-c", "user.name=t", "-c", "user.email=t@example.org"]
    run(["git", *identity, "commit", "--allow-empty", "-m", "first"], lab.env, cwd=lab.work)

    recipe(lab, "Fan-out over worktrees", "SAY cart", "SAY login")
    collected = recipe(lab, "Waiting for several agents", "part-1,part-2")

    assert collected.stdout == "part-1: cart\npart-2: login\n"
    agents = lab.json("list")["agents"]
    assert {agent["branch"] for agent in agents} == {"part-1", "part-2"}
    assert len({str(lab.work), *(agent["cwd"] for agent in agents)}) == 3

    lab.cli("send", "part-1", "FAIL 400")
    partly = recipe(lab, "Waiting for several agents", "part-1,part-2", check=False)
    assert (partly.returncode, partly.stdout) == (1, "part-2: login\n")


@pytest.mark.parametrize(("program", "mention"), [("claude", "/"), ("codex-daemon", "$")])
def test_agent_started_by_hand_gets_the_tools_and_the_skill(lab, program, mention):
    recipe(lab, "Agents that you start by hand")
    delay_claudes_server(lab)
    lab.load()
    pane = lab.window()
    lab.type(pane, AGENTS[program])
    if program != "claude":
        lab.trust_hooks(pane)
    lab.wait_state(pane, "idle", timeout=60)

    def listed():
        if lab.option(pane, "@agent-state") == "blocked":
            lab.approve(pane)
        return lab.model.events("tool_result")

    lab.cli("send", pane, "MCP list_instances {}")
    [result] = wait_for(listed, 30, lambda: lab.screen(pane))
    assert '"you": true' in result["text"].replace('\\"', '"')
    lab.wait_state(pane, "complete")
    lab.tmux.text(pane, f"{mention}tmux-ag")
    lab.wait_text(pane, "Message, wait for")


def test_queue_for_the_night_outlasts_a_limit(lab):
    recipe(lab, "A queue for the night", "SAY one", "LIMIT 15", "SAY three")

    wait_for(lambda: "SAY three" in lab.prompts(), 60, lab.prompts)
    assert lab.prompts() == ["SAY one", "LIMIT 15", PROMPT, "SAY three"]


def test_reviewer_gets_the_authors_reply_after_its_dialog(lab):
    recipe(lab, "One writes, and another reviews", "RUN touch x")
    author = next(agent for agent in lab.json("list")["agents"] if agent["name"] == "author")
    lab.wait_state(author["pane"], "blocked")
    assert lab.json("outbox", "reviewer")["messages"][0]["reason"] == "after"

    lab.approve(author["pane"])

    wait_for(lambda: len(lab.prompts()) == 2, 30)
    assert lab.prompts()[1] == "Review the uncommitted changes.\n\n[reply from author]\ndone"


def test_editor_gets_both_findings(lab):
    done = recipe(lab, "Several report to one", "SAY cart", "SAY login")

    assert "ok" in done.stdout.splitlines()
    [combined] = (text for text in lab.prompts() if text.startswith("Combine"))
    replies = ["[reply from first]\ncart", "[reply from second]\nlogin"]
    assert sorted(combined.split("\n\n")[1:]) == replies
    assert lab.json("list")["agents"] == []


def test_examples_of_a_retry_and_a_chain(lab):
    pane = lab.ready("codex-embedded")
    lab.cli("send", pane, "FAIL 529", "--wait", check=False)

    recipe(lab, "Retrying")

    assert lab.json("wait", pane)["outcome"] == "done"
    for name in ("web", "reviewer"):
        lab.cli("spawn", "claude", "--name", name)
    lab.cli("rename", pane, "api")
    recipe(lab, "Chains")
    wait_for(lambda: len(lab.prompts()) == 3, 30)
    chained = "Review their work\n\n[reply from api]\nok\n\n[no reply from web]"
    assert lab.prompts() == ["FAIL 529", PROMPT, chained]
