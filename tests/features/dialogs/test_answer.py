"""`dialog` and `answer`, against a stand-in that logs every key."""

import json
import os
import shlex
import signal

import pytest

from harness import stand_in
from harness.asker import Asker
from harness.dialogs import answer, effects, outcome
from harness.faults import sidecar_pid
from harness.waiting import wait_for


@pytest.fixture
def asker(server):
    server.load()
    return Asker(server)


@pytest.mark.main_flow
def test_each_choice_is_one_key_for_the_dialog_that_was_read(server, asker):
    assert server.json("dialog", asker.name)["dialog"] is None
    odd = """echo "#{pane_id}, #(id) } [a-z]^ \\ $x; 'q' é 日本" > 100%"""
    dialog = asker.ask(odd, "rm b", "rm c")
    assert (dialog["reason"], dialog["cut"]) == ("permission", False)
    assert dialog["text"] == f"Would you like to run the following command?\n\n$ {odd}"
    assert effects(dialog) == ["allow", "allow_always", "deny"]
    assert "2. Yes, and don't ask again" in server.cli("dialog", asker.name).stdout

    given = answer(server, asker.name, dialog, "allow")
    assert given["answered"] == dialog["options"][0]
    assert given["agent"]["pane"] == asker.pane
    assert outcome(answer(server, asker.name, dialog, "allow")) == "dialog_changed"
    assert outcome(answer(server, asker.name, asker.dialog("rm b"), " DENY ")) == "deny"
    given = answer(server, asker.name, asker.dialog("rm c"), "2")

    assert given["agent"]["state"] != "blocked"
    assert asker.answers() == [("allow", odd), ("deny", "rm b"), ("allow_always", "rm c")]
    assert asker.keys() == ["1", "3", "2"]


def test_same_command_asked_again_has_another_id(server, asker):
    first = asker.ask("make", "make", "make")
    assert asker.dialog("make")["id"] == first["id"]

    answer(server, asker.pane, first, "allow")
    second = asker.dialog("make")
    server.keys(asker.pane, "y")
    wait_for(lambda: len(asker.answers()) == 2)

    assert second["id"] != first["id"]
    assert outcome(answer(server, asker.pane, second, "allow")) == "dialog_changed"
    assert asker.keys() == ["1", "y"]


def test_moving_the_highlight_changes_neither_the_id_nor_what_allow_means(server, asker):
    dialog = asker.ask("make")
    server.keys(asker.pane, "Down")
    server.wait_text(asker.pane, "\u203a 2.")

    assert outcome(answer(server, asker.pane, dialog, "allow")) == "allow"
    assert asker.answers() == [("allow", "make")]


@pytest.mark.slow
def test_bad_choices_name_the_options_and_press_nothing(server, asker):
    dialog = asker.ask("make")

    for words in (["7"], ["yes"], ["allow", "--text", "x"], ["deny", "--text", " "]):
        assert outcome(answer(server, asker.pane, dialog, *words)) == "usage"
    assert "3 (No, and tell" in answer(server, asker.pane, dialog, "0")["error"]
    without_id = server.json("answer", asker.pane, "allow", check=False)
    assert (outcome(without_id), "--dialog" in without_id["error"]) == ("usage", True)
    assert asker.keys() == []


@pytest.mark.slow
def test_on_a_terminal_it_shows_the_dialog_and_asks(server, asker):
    asker.ask("make one")
    shell = server.window()
    command = f"clear; {shlex.quote(str(server.launcher))} answer {asker.name} allow; echo =$?"

    server.type(shell, command)
    server.wait_text(shell, "Choose 1, Yes, proceed (y)? [y/N]")
    assert "$ make one" in server.screen(shell)
    server.type(shell, "")
    server.wait_text(shell, "=1")

    server.type(shell, command)
    wait_for(lambda: server.screen(shell).rstrip().endswith("[y/N]"))
    asker.ask("make two")
    server.type(shell, "y")
    server.wait_text(shell, "shows another dialog now")
    assert asker.keys() == []

    server.type(shell, command)
    server.wait_text(shell, "$ make two")
    server.wait_text(shell, "[y/N]")
    server.type(shell, "Y")
    server.wait_text(shell, "=0")
    assert asker.answers() == [("allow", "make two")]


def test_two_answers_at_once_press_one_key(server, asker):
    dialog = asker.ask("make", "make")

    both = [
        server.popen("answer", asker.pane, choice, "--dialog", dialog["id"], "--json")
        for choice in ("allow", "allow")
    ]

    assert sorted(outcome(json.loads(each.communicate()[0])) for each in both) == [
        "allow",
        "dialog_changed",
    ]
    assert asker.keys() == ["1"]


@pytest.mark.every_tmux
@pytest.mark.slow
def test_no_key_goes_while_a_person_types_in_the_pane(server, asker):
    dialog = asker.ask("make")
    server.tmux("select-window", "-t", asker.pane)
    terminal = server.attach(120, 41)
    dialog = asker.dialog("make")
    terminal.keys("z")
    wait_for(asker.keys)

    given = answer(server, asker.pane, dialog, "allow")

    assert (outcome(given), "just typed" in given["error"]) == ("dialog_changed", True)
    wait_for(lambda: outcome(answer(server, asker.pane, dialog, "deny")) == "deny")
    assert asker.keys() == ["z", "3"]


@pytest.mark.parametrize("mode", ["copy", "suspended"])
@pytest.mark.slow
def test_no_key_goes_to_copy_mode_or_a_shell(server, asker, mode):
    dialog = asker.ask("make")
    if mode == "copy":
        server.tmux("copy-mode", "-t", asker.pane)
    else:
        server.keys(asker.pane, "C-z")
        server.wait_text(asker.pane, "Stopped")

    expected = "blocked" if mode == "copy" else "dialog_changed"
    assert outcome(answer(server, asker.pane, dialog, "allow")) == expected
    assert asker.keys() == []


@pytest.mark.slow
def test_no_key_goes_to_an_agent_that_has_an_unread_one(server, asker):
    dialog = asker.ask("make", "rm -r .")
    asker.order(mode="busy")
    server.keys(asker.pane, "y")

    assert outcome(answer(server, asker.pane, dialog, "allow")) == "dialog_changed"

    asker.order(mode="reading")
    asker.dialog("rm -r .")
    assert asker.keys() == ["y"]


@pytest.mark.slow
def test_key_without_effect_is_reported_and_not_repeated(server, asker):
    dialog = asker.ask("make " + "target " * 20 + "last")
    asker.order(mode="ignoring")
    waiting = server.popen("answer", asker.pane, "allow", "--dialog", dialog["id"], "--json")
    wait_for(asker.keys)

    # This gives the dialog another id, but does not answer it.
    server.tmux.resize(asker.pane, 60, 24)

    given = json.loads(waiting.communicate()[0])
    assert (outcome(given), "no sign" in given["error"]) == ("blocked", True)
    assert outcome(answer(server, asker.pane, dialog, "allow")) == "dialog_changed"
    assert asker.keys() == ["1"]


@pytest.mark.slow
def test_restart_of_the_sidecar_voids_the_id_and_repeats_no_key(server, asker):
    dialog = asker.ask("make")
    asker.order(mode="ignoring")
    waiting = server.popen("answer", asker.pane, "allow", "--dialog", dialog["id"], "--json")
    wait_for(asker.keys)

    os.kill(sidecar_pid(server), signal.SIGKILL)

    given = json.loads(waiting.communicate()[0])
    assert (outcome(given), "may have been given" in given["error"]) == ("dialog_changed", True)
    assert outcome(answer(server, asker.pane, dialog, "allow")) == "dialog_changed"
    assert asker.dialog("make")["id"] != dialog["id"]
    assert asker.keys() == ["1"]


@pytest.mark.parametrize("flags", [(), ("exec",)], ids=["in-a-pane", "headless"])
def test_agent_cannot_answer(server, asker, flags):
    dialog, result = asker.ask("make"), server.folder / "result"
    command = [server.launcher, "-S", server.socket, "answer", asker.pane, "allow", "--json"]
    program = server.folder / "other" / "codex"
    program.parent.mkdir()
    program.write_text(
        f"#!/bin/bash\n{shlex.join(map(str, command))} --dialog {dialog['id']} >{result}; read\n"
    )
    program.chmod(0o755)

    server.type(server.window(), shlex.join([str(program), *flags]))

    wait_for(lambda: result.exists() and result.read_text())
    assert outcome(json.loads(result.read_text())) == "not_permitted"
    assert asker.keys() == []


def test_dialog_that_cannot_be_parsed_has_no_options(server):
    server.load()
    pane = server.window()
    server.cli("report", "blocked", "--pane", pane)

    dialog = server.json("dialog", pane)["dialog"]

    assert dialog["options"] == []
    assert outcome(answer(server, pane, dialog, "1")) == "usage"


@pytest.mark.slow
def test_notification_carries_the_dialog(server):
    file = server.folder / "told"
    server.tmux("set-option", "-g", "@agents-notify-command", f"cat >>{file}")
    server.load()
    pane = stand_in.start(server, "blocked")

    wait_for(lambda: file.exists() and file.read_text().endswith("\n"))

    [event] = json.loads(file.read_text())["events"]
    assert event["dialog"] == server.json("dialog", pane)["dialog"]
    assert event["dialog"]["summary"] == "touch approved.txt"


class TestTyping:
    def typed(self, server, asker, dialog=None, **what):
        arguments = {"target": asker.pane, "dialog": dialog and dialog["id"], **what}
        reply = server.request("type", arguments)
        return reply["failure"][0] if "failure" in reply else None

    def test_keys_and_text_arrive_in_order(self, server, asker):
        for what in ({"text": "a;"}, {"key": "Down"}, {"text": "b\x1b", "paste": True}):
            assert self.typed(server, asker, **what) is None
            wait_for(lambda what=what: what.get("text", "\x1b[B")[0] in "".join(asker.keys()))
        assert self.typed(server, asker, key="Nonsense") == "usage"

        wait_for(lambda: "".join(asker.keys()) == "a;\x1b[Bb", explain=asker.keys)

    def test_key_counts_only_for_the_dialog_that_was_drawn(self, server, asker):
        first = asker.ask("make", "rm -r .")
        assert self.typed(server, asker, text="y") == "dialog_changed"

        assert self.typed(server, asker, first, text="y") is None
        assert self.typed(server, asker, first, text="y") == "dialog_changed"
        second = asker.dialog("rm -r .")
        assert self.typed(server, asker, second, key="Escape") is None
        assert self.typed(server, asker, second, key="Escape") == "dialog_changed"

        assert asker.answers() == [("allow", "make"), ("deny", "rm -r .")]
        assert len(asker.keys()) == 2
