"""The first Cline runs its own turns. Its hub, a shared daemon, runs those of every later one."""

import json
import re

import pytest

from harness import wait_for
from harness.dialogs import answer, dialog_of, outcome
from harness.messages import send, wait_status


def running(lab, *words):
    return [p for p in lab.processes() if set(words) <= set(p.info["cmdline"] or ())]


def say(lab, pane, text):
    return send(lab, pane, text, "--wait", "--timeout", "90")


def start_hub(lab):
    """Return the first Cline's pane, and the hub that it has started."""
    pane = lab.ready("cline")
    wait_for((lab.home / ".cline/data/locks/hub/production.json").exists, 60)
    [hub] = running(lab, "--cline-hub-daemon")
    return pane, hub


def in_hub(lab, hub):
    pane = lab.ready("cline")
    name = say(lab, pane, "SAY ready")["agent"]["conversation_id"]
    manifest = lab.home / f".cline/data/sessions/{name}/{name}.json"
    assert json.loads(manifest.read_text())["pid"] == hub.pid
    return pane


def test_clines_in_one_directory_are_told_apart_and_outlive_the_one_that_started_the_hub(lab):
    first, hub = start_hub(lab)
    one, other = in_hub(lab, hub), in_hub(lab, hub)
    with lab.model.holding():
        send(lab, one, "SLOW 1")
        assert say(lab, other, "FAIL 400")["outcome"] == "error"
        assert say(lab, first, "SAY mine")["reply"] == "mine"
        assert len({lab.agent(pane)["conversation_id"] for pane in (first, one, other)}) == 3

        lab.cli("stop", first, "--force")

        assert hub.is_running()
        assert lab.agent(one)["state"] == "running"
    before = lab.wait_state(one, "complete", source="file")
    lab.cli("send", one, "/clear", "--command")
    lab.wait_state(one, "idle")
    after = say(lab, one, "SAY anew")
    assert after["reply"] == "anew"
    assert after["agent"]["conversation_id"] not in (None, before["conversation_id"])


@pytest.mark.parametrize("case", ["command", "dialog", "draft"])
def test_stop_ends_the_turn_in_the_hub(lab, case):
    _, hub = start_hub(lab)
    pane = in_hub(lab, hub)
    send(lab, pane, "RUN touch began; sleep 313")
    dialog = dialog_of(lab, pane, "sleep 313")
    if case != "dialog":
        assert outcome(answer(lab, pane, dialog, "allow")) == "allow"
        [command] = wait_for(lambda: running(lab, "sleep", "313"))
        assert hub in command.parents()
    if case == "draft":
        lab.tmux.paste(pane, "half a thought")
        lab.wait_text(pane, "half a thought")

    stopped = lab.json("stop", pane)

    assert (stopped["agent"]["reason"], stopped["warnings"]) == ("stopped", [])
    wait_for(lambda: not running(lab, "sleep", "313"))
    assert hub.is_running()
    assert (lab.work / "began").exists() == (case != "dialog")


def test_badge_is_not_stuck_when_the_hub_dies_in_a_turn(lab):
    _, hub = start_hub(lab)
    pane = in_hub(lab, hub)
    with lab.model.holding():
        send(lab, pane, "SLOW 1")
        lab.wait_text(pane, "tick")

        hub.kill()

    # Cline starts another hub, and may take the turn up there.
    at_rest = ("complete", "error", "idle")
    wait_for(lambda: lab.agent(pane)["state"] in at_rest, 30, lambda: lab.screen(pane))
    assert say(lab, pane, "SAY again")["reply"] == "again"


def test_message_waits_behind_a_dialog_and_now_joins_the_agents_own_queue(lab):
    pane = lab.ready("cline")
    send(lab, pane, "RUN touch refused")
    lab.wait_state(pane, "blocked")
    wait_status(lab, pane, send(lab, pane, "SAY next")["message"], "held", "blocked")
    lab.keys(pane, "Escape")
    lab.cli("wait", pane, "--timeout", "60")

    with lab.model.holding():
        send(lab, pane, "SLOW 1")
        queued = send(lab, pane, "SAY queued", "--now")["message"]
        assert (queued["status"], queued["reason"]) == ("sending", "agent_queue")

    wait_status(lab, pane, queued, "delivered")
    assert say(lab, pane, "SAY last")["reply"] == "last"
    assert lab.prompts() == ["RUN touch refused", "SAY next", "SLOW 1", "SAY queued", "SAY last"]
    assert not (lab.work / "refused").exists()


def test_new_installation_skips_permissions_and_its_offer_gets_no_key(lab):
    (lab.home / ".cline/data/settings/global-settings.json").unlink()
    lab.configure('[agents.cline]\nenv = { CLINE_DISABLE_CLINE_PASS_NOTICE = "0" }')

    pane = lab.json("spawn", "cline", "--prompt", "RUN touch unasked")["agent"]["pane"]

    lab.wait_state(pane, "blocked", reason="dialog", timeout=60)
    assert lab.prompts() == []
    lab.keys(pane, "Escape")
    lab.wait_state(pane, "complete", permissions="skip", timeout=60)
    assert (lab.work / "unasked").exists()


@pytest.mark.parametrize("setting", ["no-color", "solarized-light", "plan", "data-dir"])
def test_messages_and_answers_work_at_other_settings(lab, setting):
    if setting == "no-color":
        lab.tmux("set-environment", "-g", "NO_COLOR", "1")
    elif setting == "solarized-light":
        lab.tmux("set-environment", "-g", "CLINE_THEME", setting)
    elif setting == "data-dir":
        (lab.home / ".cline/data").rename(lab.folder / "data")
    flags = {"plan": ["--plan"], "data-dir": ["--data-dir", str(lab.folder / "data")]}
    pane = lab.ready("cline", *flags.get(setting, ()))

    first = say(lab, pane, "SAY one")
    assert first["reply"] == "one"
    assert (first["agent"]["conversation_id"] is None) == (setting == "data-dir")
    for choice in ("deny", "allow"):
        send(lab, pane, f"RUN echo {choice}-$((1 + 1))")
        assert outcome(answer(lab, pane, dialog_of(lab, pane, choice), choice)) == choice
        lab.wait_state(pane, "complete")
    assert re.findall(r"\w+-2", str(lab.model.events("tool_result"))) == ["allow-2"]
    assert say(lab, pane, "FAIL 400")["outcome"] == "error"


def test_command_in_the_hub_cannot_answer_for_the_user(lab):
    other, hub = start_hub(lab)
    pane = in_hub(lab, hub)
    send(lab, other, "RUN touch a")
    dialog = dialog_of(lab, other)
    command = f"{lab.launcher} -S {lab.socket} answer {other} allow --dialog {dialog['id']} --json"

    send(lab, pane, f"RUN {command} || true")
    answer(lab, pane, dialog_of(lab, pane), "allow")

    wait_for(lambda: "not_permitted" in str(lab.model.events("tool_result")), 30, lab.screens)
    assert lab.json("dialog", other)["dialog"] == dialog


def test_long_line_and_long_reply_in_a_small_pane_of_another_config_folder(lab):
    (lab.home / ".cline").rename(lab.folder / "other")
    lab.configure(f'[agents.cline]\nenv = {{ CLINE_DIR = "{lab.folder}/other" }}')
    pane = lab.json("spawn", "cline")["agent"]["pane"]
    lab.wait_state(pane, "idle", timeout=60)
    lab.tmux.resize(pane, 40, 15)
    words = " ".join(f"word{n}" for n in range(200))

    assert say(lab, pane, f"SAY {words}")["reply"] == words

    send(lab, pane, "SLOW 300")
    # The reply's spinner is on its first row, which scrolls off.
    wait_for(lambda: lab.screen(pane).split()[:2] == ["tick"] * 2, 60, lambda: lab.screen(pane))
    assert lab.json("interrupt", pane)["agent"]["state"] == "idle"
