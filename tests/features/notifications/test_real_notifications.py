"""Notifications about a real agent."""

import json

import pytest

from harness import wait_for


@pytest.mark.parametrize("agent", ["claude", "codex-embedded"])
def test_approval_and_the_end_of_the_turn_are_each_announced_once(lab, agent):
    file = lab.home / "told"
    file.touch()
    lab.tmux("set-option", "-g", "@agents-notify-command", f"cat >>{file}")
    pane = lab.ready(agent)

    def told():
        lines = map(json.loads, file.read_text().split("\n")[:-1])
        return [(e["event"], e["agent"]["reason"]) for line in lines for e in line["events"]]

    lab.prompt(pane, "RUN touch approved")
    wait_for(told, 30, lambda: lab.screen(pane))
    lab.approve(pane)
    wait_for(lambda: ("complete", None) in told(), 30, told)
    assert told() == [("blocked", "permission"), ("complete", None)]
