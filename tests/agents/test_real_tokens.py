"""Token counts, against the scripted model's own log of what it was asked."""

import os
import signal

import pytest

from harness import AGENTS, wait_for
from harness.lab import TIED, clearing, free_subagents


def billed(lab):
    """Codex's calls that name a thread are recorded nowhere."""
    calls = lab.model.events("usage") + lab.model.events("subagent_usage")
    return sum(call.get("source", "user") in ("user", "subagent") for call in calls)


def expect(lab, target, calls, lifetime):
    wanted = {"input": 1000 * calls, "cached": 400 * calls, "output": 50 * calls}
    wanted |= {"total": 1050 * calls, "lifetime_total": 1050 * lifetime, "partial": False}
    wait_for(lambda: lab.agent(target)["tokens"] == wanted, 15, lambda: (lab.agent(target), wanted))


@pytest.mark.parametrize("agent", AGENTS)
def test_tokens_equal_the_models_log_through_subagents_clear_restart_and_resume(lab, agent):
    lab.configure(f'[agents.{agent.partition("-")[0]}]\ncommand = "{AGENTS[agent].split()[0]}"')
    pane = lab.ready(agent, *free_subagents(agent))
    assert not lab.agent(pane)["tokens"]["total"]
    lab.cli("send", pane, "SAY one", "--wait")
    expect(lab, pane, 1, 1)
    lab.cli("send", pane, clearing(agent), "--command")
    lab.wait_state(pane, "idle")

    subagents = 0 if agent in TIED else 2
    lab.cli("send", pane, "SUB " * subagents + "SAY deep", "--wait", "--timeout", "60")
    # Copilot CLI's subagents have no records of their own. They are counted, but not listed.
    lab.wait_state(
        pane, "complete", subagents=0 if agent == "copilot" else subagents, subagents_running=0
    )
    wait_for(
        lambda: lab.agent(pane)["tokens"]["total"] == 1050 * billed(lab),
        15,
        lambda: (lab.agent(pane), billed(lab)),
    )
    first = billed(lab)
    os.kill(lab.json("sidecar", "status")["pid"], signal.SIGKILL)
    expect(lab, pane, first, first)
    # In the lab, Copilot CLI has the smallest context window.
    percent = None if agent in (*TIED[1:], "cline", "qwen") else 1 if agent == "copilot" else 0
    assert lab.agent(pane)["context_percent"] == percent

    stopped = lab.json("stop", pane)["agent"]
    assert stopped["tokens"]["total"] == 1050 * first
    again = lab.json("resume", stopped["id"])["agent"]["pane"]
    expect(lab, again, 0, first - 1)
    lab.cli("send", again, "SAY more", "--wait")
    expect(lab, again, billed(lab) - first, billed(lab) - 1)


@pytest.mark.parametrize("agent", ["claude", "codex-0.144", "codex-embedded"])
def test_fork_counts_nothing_that_it_inherited(lab, agent):
    pane = lab.ready(agent)
    conversation = lab.json("send", pane, "SAY one", "--wait")["agent"]["conversation_id"]
    lab.cli("stop", pane)
    words = (
        ["--resume", conversation, "--fork-session"]
        if agent == "claude"
        else ["fork", conversation]
    )
    fork = lab.ready(agent, *words)

    lab.cli("send", fork, "SAY two", "--wait")

    wait_for(lambda: lab.agent(fork)["tokens"]["total"] == 1050, 15, lambda: lab.agent(fork))
    assert lab.agent(fork)["conversation_id"] != conversation


def test_codex_count_goes_on_across_new(lab):
    pane = lab.ready("codex-embedded")
    lab.cli("send", pane, "SAY one", "--wait")
    lab.cli("send", pane, "/new", "--command")
    lab.wait_state(pane, "blocked")
    lab.approve(pane)
    lab.wait_state(pane, "idle")

    lab.cli("send", pane, "SAY two", "--wait")

    expect(lab, pane, 2, 2)
