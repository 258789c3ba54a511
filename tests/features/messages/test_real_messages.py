"""Messages to the real agents, judged by what their model received."""

import pytest

from harness import AGENTS, wait_for
from harness.lab import ASKING, CLAUDE_AND_CODEX, NEVER_SUSPENDED
from harness.messages import outcome, send, wait_status

every_agent = pytest.mark.parametrize("agent", AGENTS)
each_version = pytest.mark.parametrize("agent", ["claude", "codex-0.144", "codex-embedded"])


@pytest.mark.main_flow
@every_agent
def test_message_is_always_a_prompt_and_gets_its_own_reply(lab, agent):
    pane = lab.ready(agent)
    long = "\n\n".join(f"paragraph {n} " + "é日本 " * 100 + "end" for n in range(200))
    texts = {
        "SAY one": "SAY one",
        "!touch ran": "[from user] !touch ran",
        "/clear": "[from user] /clear",
        "exit": "[from user] exit",
        "a\x1b[201~\x03b\r\n#{host} $(id) %1 ; \\": "a[201~b\n#{host} $(id) %1 ; \\",
        "look at @": "look at @",
        long: long,
    }

    for number, text in enumerate([*texts, "SAY one"]):
        answer = send(lab, pane, text, "--wait", "--timeout", "60")
        reply = "one" if text == "SAY one" else "ok"
        assert (answer["outcome"], answer["reply"]) == ("done", reply), (number, lab.screen(pane))

    assert lab.prompts() == [*texts.values(), "SAY one"]
    assert lab.cli("read", pane).stdout == "one\n"
    assert not (lab.work / "ran").exists()


# In Cline, a refusal does not end the turn.
@pytest.mark.main_flow
@pytest.mark.parametrize("agent", [agent for agent in ASKING if agent != "cline"])
def test_message_waits_for_a_turn_a_dialog_and_the_person_who_refused(lab, agent):
    pane = lab.ready(agent)
    with lab.model.holding():
        assert send(lab, pane, "SLOW 2")["message"]["status"] == "delivered"
        second = send(lab, pane, "RUN touch approved")["message"]
        third = send(lab, pane, "SAY third")["message"]
    assert (second["status"], second["reason"], third["status"]) == ("held", "busy", "queued")

    wait_status(lab, pane, third, "held", "blocked")
    assert lab.json("wait", pane, check=False)["outcome"] == "blocked"
    assert lab.option(pane, "@agent-queued") == "1"
    lab.keys(pane, "Escape")
    wait_status(lab, pane, third, "held", "interrupted")
    lab.prompt(pane, "SAY mine")

    assert lab.json("wait", pane, "--timeout", "60")["outcome"] == "done"
    assert lab.prompts() == ["SLOW 2", "RUN touch approved", "SAY mine", "SAY third"]
    assert not (lab.work / "approved").exists()


@pytest.mark.main_flow
@pytest.mark.parametrize("agent", [agent for agent in AGENTS if agent != "codex-daemon"])
def test_message_waits_for_drafts_modes_and_suspension(lab, agent):
    pane = lab.ready(agent)
    escapes = agent in ("gemini", "qwen")
    obstacles = [
        ("draft", lambda: lab.tmux.paste(pane, "half a thought"), ["C-u"]),
        ("draft", lambda: lab.keys(pane, "!"), ["Escape" if escapes else "BSpace"]),
        ("copy_mode", lambda: lab.tmux("copy-mode", "-t", pane), ["-X", "cancel"]),
        ("blocked", lambda: lab.prompt(pane, "/model"), ["Escape"]),
        ("paused", lambda: lab.keys(pane, "C-z"), ["fg", "Enter"]),
    ]
    if agent in NEVER_SUSPENDED:
        obstacles.pop()
    for number, (reason, raise_it, keys) in enumerate(obstacles):
        raise_it()
        if reason == "draft":
            wait_for(
                lambda: lab.json("explain", pane)["evidence"]["reading"]["composer"] == "draft"
            )
        elif reason != "copy_mode":
            lab.wait_state(pane, reason)
        message = send(lab, pane, f"SAY {number}", "--now")["message"]
        assert (message["status"], message["reason"]) == ("held", reason)
        lab.keys(pane, *keys)
        if (agent, reason) == ("cline", "blocked"):
            # Its composer gets the keyboard back only with a click.
            wait_status(lab, pane, message, "held", "unknown_screen")
            row = int(lab.format("#{pane_height}", pane)) - 4
            lab.keys(pane, "-l", f"\x1b[<0;10;{row}M\x1b[<0;10;{row}m")
        wait_status(lab, pane, message, "delivered")
        lab.cli("wait", pane)

    assert lab.prompts() == [f"SAY {number}" for number in range(len(obstacles))]


def test_message_is_whole_when_an_agent_comes_back_without_bracketed_paste(lab):
    pane = lab.ready("codex-0.144")
    lab.keys(pane, "C-z")
    lab.wait_state(pane, "paused")
    lab.type(pane, "fg")
    lab.wait_state(pane, "idle")
    # It sometimes leaves the mode as the shell set it.
    with open(lab.format("#{pane_tty}", pane), "w") as terminal:
        terminal.write("\x1b[?2004l")
    text = "first\tsecond\nSAY whole"

    assert send(lab, pane, text, "--wait", "--timeout", "60")["reply"] == "whole"
    assert lab.prompts() == [text]


@pytest.mark.parametrize("agent", CLAUDE_AND_CODEX)
def test_now_uses_the_agents_own_queue(lab, agent):
    pane = lab.ready(agent)
    with lab.model.holding():
        send(lab, pane, "SLOW 8")

        queued = send(lab, pane, "SAY queued", "--now")["message"]
        assert outcome(queued) == ("sending", "agent_queue")
        assert not lab.model.events("turn_end")
    answer = send(lab, pane, "SAY last", "--now", "--wait", "--timeout", "60")

    assert (answer["outcome"], answer["reply"]) == ("done", "last")
    assert "\n".join(lab.prompts()).split("\n") == ["SLOW 8", "SAY queued", "SAY last"]
    wait_status(lab, pane, queued, "delivered")


@each_version
def test_waiting_ends_with_its_outcome(lab, agent):
    pane = lab.ready(agent)
    assert send(lab, pane, "FAIL 400", "--wait")["outcome"] == "error"

    send(lab, pane, "end with\nREVIEW_DONE\nSAY not yet")
    marker = ["wait", pane, "--marker", "REVIEW_DONE"]
    assert lab.json(*marker, "--timeout", "2", check=False)["outcome"] == "timeout"
    send(lab, pane, "SAY REVIEW_DONE ok")
    assert lab.json(*marker, "--timeout", "60")["outcome"] == "done"

    with lab.model.holding():
        answer = send(lab, pane, "SLOW 2", "--wait", "--timeout", "10")
        assert (answer["outcome"], answer["message"]["status"]) == ("timeout", "delivered")
        late = send(lab, pane, "SAY late", "--wait", "--timeout", "0.5")
        assert late["outcome"] == "timeout"
    wait_status(lab, pane, late["message"], "delivered")
    assert send(lab, pane, "RUN touch x", "--wait")["outcome"] == "blocked"


@each_version
def test_person_can_send_a_slash_command(lab, agent):
    pane = lab.ready(agent)

    assert send(lab, pane, "/model", "--command")["message"]["status"] == "delivered"

    lab.wait_state(pane, "blocked", reason="model_menu")
    assert lab.prompts() == []


@each_version
def test_person_who_types_during_a_delivery_loses_no_key(lab, agent):
    pane = lab.ready(agent)
    terminal = lab.attach(120, 41)
    lab.tmux("select-window", "-t", pane)
    # The keys come from the two pastes themselves, so they cannot miss the moment.
    lab.tmux("set-hook", "-g", "after-paste-buffer", terminal.typing_command("xyz"))
    text = "word " * 20_000 + "\nSAY long"

    answer = send(lab, pane, text, "--wait", "--timeout", "60")

    assert answer["reply"] == "long"
    assert lab.prompts() == [text]
    lab.wait_text(pane, "xyzxyz")
    assert lab.tmux("list-clients", "-F", "#{client_key_table}") == "root"
