"""A retry continues each real agent's failed turn, and releases the messages behind it."""

import pytest

from harness import wait_for
from harness.lab import AGENTS, CLAUDE_AND_CODEX
from harness.subscriber import outbox, queue_behind_draft, wait_outbox
from tmux_agents.features.messages.retries import PROMPT


@pytest.mark.parametrize("agent", AGENTS)
def test_retry_continues_a_failed_turn(lab, agent):
    pane = lab.ready(agent)
    queue_behind_draft(lab, pane, "FAIL 400", "SAY next")
    name = lab.wait_state(pane, "error", timeout=40)["name"]
    wait_outbox(lab, name, ("held", "failed_turn"))

    lab.cli("retry", pane)

    assert lab.json("wait", pane, "--timeout", "60")["outcome"] == "done"
    assert lab.prompts() == ["FAIL 400", PROMPT, "SAY next"]


@pytest.mark.parametrize("agent", CLAUDE_AND_CODEX)
def test_option_continues_after_an_overload(lab, agent):
    lab.tmux("set-environment", "-g", "CLAUDE_CODE_MAX_RETRIES", "1")
    lab.tmux("set-option", "-g", "@agents-retry", "overloaded")
    pane = lab.ready(agent)

    queue_behind_draft(lab, pane, "FAIL 529", "SAY next")

    wait_for(lambda: "SAY next" in lab.prompts(), 60, lambda: outbox(lab))
    assert lab.prompts() == ["FAIL 529", PROMPT, "SAY next"]
    failed, continued, _ = lab.model.events("prompt")
    assert continued["time"] - failed["time"] >= 10
