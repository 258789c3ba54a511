"""Copilot CLI with other settings, and with the things that only it does."""

import json

from harness import wait_for
from harness.settings import (
    Setting,
    cases,
    check_all,
    check_held,
    check_interrupt,
    check_send,
    check_stop,
    launch,
    start,
)

COPILOT, SETTINGS = ["copilot"], ".copilot/settings.json"
STATUS_LINE = {"command": "echo mine", "padding": 1}
BARE = {"scrollbar": False, "tabs": {"enabled": False}, "updateTerminalTitle": False}


def say(lab, pane, text):
    return lab.json("send", pane, text, "--wait", "--timeout", "90")


@cases(
    Setting("bare", COPILOT, ["--no-mouse"], {"NO_COLOR": "1"}, {SETTINGS: BARE}),
    Setting(
        "status-line",
        COPILOT,
        ["--log-dir", "{home}/logs", "--yolo"],
        files={SETTINGS: {"statusLine": STATUS_LINE, "compactPaste": False}},
        listed={"permissions": "skip"},
    ),
)
def test_agent_works_with_a_setting(lab, agent, setting):
    check_all(lab, agent, setting)


@cases(Setting("vim", COPILOT, files={SETTINGS: {"editorMode": "vim"}}))
def test_message_waits_for_insert_mode_after_an_interrupt(lab, agent, setting):
    pane = start(lab, agent, setting)
    check_interrupt(lab, pane)

    message = lab.json("send", pane, "SAY later")["message"]

    assert (message["status"], message["reason"]) == ("held", "unknown_screen")
    lab.keys(pane, "i")
    wait_for(lambda: lab.prompts() == ["SLOW 90", "SAY later"], 20, lambda: lab.screen(pane))
    lab.wait_state(pane, "complete")
    check_stop(lab, pane)


@cases(Setting("reader", COPILOT, files={SETTINGS: {"screenReader": True}}))
def test_nothing_is_typed_into_the_screen_reader_view(lab, agent, setting):
    pane = launch(lab, agent, setting)
    lab.wait_state(pane, "unknown", timeout=60)

    check_held(lab, pane, "screenReader")
    check_stop(lab, pane)


def test_small_pane_takes_a_long_message_and_shows_no_turn_before_it(lab):
    pane = lab.ready("copilot")
    lab.tmux.resize(pane, 40, 15)
    texts = ["word " * 300 + "\nSAY one", "a line\n" * 8 + "SAY two"]

    assert [say(lab, pane, text).get("reply") for text in texts] == ["one", "two"], lab.screen(pane)

    assert lab.prompts() == texts
    assert "complete" not in lab.log().partition(" running: ")[0]


def test_conversation_is_followed_in_another_home_and_without_a_log(lab):
    (lab.home / ".copilot").rename(lab.home / "other")
    setting = Setting("quiet", COPILOT, ["--log-level", "none"], {"COPILOT_HOME": "{home}/other"})
    pane = start(lab, "copilot", setting)
    check_send(lab, pane)
    first = lab.wait_state(pane, "complete", source="file")["conversation_id"]

    lab.cli("send", pane, "/clear", "--command")
    lab.wait_state(pane, "idle")
    assert say(lab, pane, "SAY two")["reply"] == "two"

    assert lab.wait_state(pane, "complete", source="file")["conversation_id"] not in (None, first)


def test_conversation_on_the_screen_is_followed_among_several_open_ones(lab):
    pane = lab.ready("copilot")
    first = say(lab, pane, "SAY one")["agent"]["conversation_id"]

    lab.cli("send", pane, "/fork", "--command")
    wait_for(lambda: lab.agent(pane)["conversation_id"] not in (None, first), 60)
    lab.wait_text(pane, "Forked from")
    assert say(lab, pane, "SAY two")["reply"] == "two"
    wait_for(lambda: lab.agent(pane)["tokens"]["total"] == 2100, 15, lambda: lab.agent(pane))
    lab.cli("send", pane, f"/resume {first}", "--command")

    lab.wait_state(pane, "idle", conversation_id=first)
    assert lab.cli("read", pane).stdout == "one\n"
    assert say(lab, pane, "SAY three")["reply"] == "three"


def test_turn_lasts_until_a_background_subagent_has_reported(lab):
    pane = lab.ready("copilot")
    task = {"name": "lab", "description": "Lab", "agent_type": "general-purpose"}
    task |= {"prompt": "SLOW 1", "mode": "background"}
    with lab.model.holding():
        lab.cli("send", pane, f"MCP task {json.dumps(task)}")
        lab.wait_text(pane, "● done", 60)
        assert lab.json("wait", pane, "--timeout", "3", check=False)["outcome"] == "timeout"

    lab.wait_state(pane, "complete", source="file")
    wait_for(lambda: lab.agent(pane)["tokens"]["total"] == 4200, 15, lambda: lab.agent(pane))


def test_reply_in_autopilot_is_the_summary_of_the_task(lab):
    pane = lab.ready("copilot", "--autopilot", "--allow-all")

    assert say(lab, pane, 'MCP task_complete {"summary": "all done"}')["reply"] == "all done"
