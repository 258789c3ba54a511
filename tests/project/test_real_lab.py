"""The lab itself, without the plugin: when these fail, the other real-agent tests mean nothing."""

import pytest

from harness import wait_for
from harness.lab import CLAUDE_AND_CODEX


@pytest.mark.parametrize("agent", CLAUDE_AND_CODEX)
def test_agent_takes_a_turn_with_the_scripted_model(lab, agent):
    pane = lab.start(agent, "SAY first")
    wait_for(lambda: lab.model.events("turn_end"), 60, lambda: lab.screen(pane))

    lab.prompt(pane, "two lines\nSAY second")

    wait_for(lambda: len(lab.model.events("turn_end")) == 2, 30, lambda: lab.screen(pane))
    prompts = [event["text"] for event in lab.model.events("prompt")]
    assert prompts == ["SAY first", "two lines\nSAY second"]
