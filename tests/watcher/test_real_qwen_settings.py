"""Qwen Code at settings other than the defaults, and what it does unlike other agents."""

import json

import pytest

from harness.settings import (
    Setting,
    cases,
    check_held,
    check_interrupt,
    check_send,
    check_stop,
    launch,
    start,
)
from harness.waiting import wait_for

QWEN, SETTINGS = ["qwen"], ".qwen/settings.json"
only_qwen = pytest.mark.parametrize("agent", QWEN)


def in_project(name, env=None, **settings):
    return Setting(name, QWEN, env=env or {}, files={"{work}/" + SETTINGS: settings})


@cases(
    in_project("vim", general={"vimMode": True}),
    in_project("inline", ui={"useTerminalBuffer": False, "hideWindowTitle": True}),
    in_project("light", ui={"theme": "GitHub"}),
    in_project("no-colour", {"NO_COLOR": "1"}, ui={"enableFollowupSuggestions": False}),
)
def test_setting_leaves_everything_working(lab, agent, setting):
    pane = start(lab, agent, setting)
    check_send(lab, pane)
    check_interrupt(lab, pane)
    # It hands every interrupted prompt back.
    check_send(lab, pane, "again")
    check_stop(lab, pane)


@cases(Setting("screen-reader", QWEN, args=["--screen-reader"]))
def test_nothing_is_typed_into_a_view_that_cannot_be_read(lab, agent, setting):
    pane = launch(lab, agent, setting)
    lab.wait_text(pane, "Type your", 60)

    check_held(lab, pane, "screen-reader")
    check_stop(lab, pane)


@only_qwen
def test_prompt_waits_behind_the_trust_dialog(lab, agent):
    file = lab.home / SETTINGS
    settings = json.loads(file.read_text())
    settings["security"]["folderTrust"] = {"enabled": True}
    file.write_text(json.dumps(settings))
    lab.load()

    pane = lab.json("spawn", agent, "--prompt", "SAY once")["agent"]["pane"]

    lab.wait_state(pane, "blocked", reason="trust", timeout=60)
    lab.cli("answer", pane, "1", "--dialog", lab.json("dialog", pane)["dialog"]["id"])
    wait_for(lambda: lab.agent(pane)["state"] == "complete", 60, lambda: lab.screen(pane))
    assert lab.prompts() == ["SAY once"]
