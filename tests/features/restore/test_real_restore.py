"""Bringing the real agents back after their server has died."""

import psutil
import pytest

from harness import AGENTS, wait_for
from harness.lab import first_prompt
from harness.resurrect import crash


@pytest.mark.parametrize("agent", AGENTS)
def test_lost_agent_returns_as_it_was_without_its_first_prompt(lab, agent):
    program = AGENTS[agent].split()[0]
    kind = program.partition("-")[0]
    lab.configure(f'[agents.{kind}]\ncommand = "{program}"')
    flags = {"claude": ["--verbose"], "gemini": ["--skip-trust"]}.get(agent, [])
    flags += ["--no-alt-screen"] * (agent in ("codex-0.144", "codex-embedded"))
    lab.load()
    pane = lab.start(agent, *flags, *first_prompt(agent, "SAY remembered"))
    wait_for(lambda: lab.model.events("turn_end"), 60)
    lab.cli("wait", pane, "--timeout", "60")
    lab.cli("send", pane, "SAY again", "--wait")
    lab.wait_state(pane, "complete", source="file")
    before = lab.json("rename", pane, "worker")["agent"]
    crash(lab)

    [back] = lab.json("restore")["agents"]

    assert back["status"] == "restored", back["reason"]
    assert set(flags) <= set(psutil.Process(back["agent"]["pid"]).cmdline())
    after = lab.json("send", "worker", "SAY more", "--wait")["agent"]
    same = ("conversation_id", "cwd", "name", "model", "permissions")
    assert {key: after[key] for key in same} == {key: before[key] for key in same}
    assert lab.prompts() == ["SAY remembered", "SAY again", "SAY more"]
    assert lab.json("restore")["agents"] == []
