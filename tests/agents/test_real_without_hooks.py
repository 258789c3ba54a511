"""Gemini CLI, pi and OpenCode with no hook, where only their screens speak."""

import json

import psutil
import pytest

from harness import wait_for
from harness.lab import ASKING, TIED


@pytest.mark.parametrize("program", TIED)
def test_agent_started_by_hand_needs_no_set_up(lab, program):
    lab.load()
    pane, sent = lab.window(program), []
    lab.wait_state(pane, "idle", timeout=60)

    def send(text, *flags):
        sent.append(text)
        return json.loads(lab.cli("send", pane, "--json", *flags, input=text, check=False).stdout)

    def ask(text):
        answer = send(text, "--wait", "--timeout", "60")
        return answer.get("outcome"), answer.get("reply")

    def assert_held(reason):
        message = send("SAY never")["message"]
        assert (message["status"], message["reason"]) == ("held", reason), lab.screen(pane)
        lab.cli("outbox", "cancel", message["id"])
        sent.pop()

    assert ask("é日本 $(id) #{host}\nSAY one") == ("done", "one"), lab.screen(pane)
    assert lab.cli("read", pane).stdout == "one\n"
    lab.wait_state(pane, "complete", source="screen", conversation_id=None)
    # At this width OpenCode adds a panel beside the conversation.
    lab.tmux("resize-window", "-t", pane, "-x", "160", "-y", "40")
    assert ask("a line\n\n" * 20 + "SAY two") == ("done", "two"), lab.screen(pane)

    send("SLOW 60")
    lab.wait_state(pane, "running")
    lab.wait_text(pane, "tick")
    answer = lab.json("interrupt", pane)
    assert (answer["interrupted"], answer["agent"]["state"]) == (True, "idle"), lab.screen(pane)

    send("FAIL 400")
    lab.wait_state(pane, "error", timeout=20)

    if program in ASKING:
        send("RUN touch approved")
        lab.wait_state(pane, "blocked", timeout=20, reason="permission")
        assert_held("blocked")
        lab.keys(pane, "Escape")
        lab.wait_state(pane, "idle")

    lab.tmux.paste(pane, "half a thought")
    lab.wait_text(pane, "half a thought")
    assert_held("draft")
    lab.keys(pane, "C-u")
    wait_for(lambda: "half a thought" not in lab.screen(pane))

    family = psutil.Process(lab.agent(pane)["pid"])
    family = [family, *family.children(recursive=True)]
    stopped = lab.json("stop", pane)["agent"]
    assert (stopped["state"], stopped["reason"]) == ("exited", "stopped")
    wait_for(lambda: not any(process.is_running() for process in family))
    assert lab.prompts() == sent
    assert not (lab.work / "approved").exists()


def test_spawned_gemini_is_not_read_from_the_file_that_clear_left_behind(lab):
    first = lab.json("spawn", "gemini", "--prompt", "SAY old", "--wait")["agent"]
    assert first["source"] == "file"
    lab.cli("send", first["id"], "/clear", "--command")
    lab.wait_state(first["pane"], "idle", conversation_id=None)

    answer = lab.json("send", first["id"], "SAY new", "--wait", "--timeout", "60")

    assert (answer["reply"], answer["agent"]["source"]) == ("new", "screen")
