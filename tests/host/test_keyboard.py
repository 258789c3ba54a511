"""The bytes that reach a pane, and the panes that must get none."""

import time
from dataclasses import replace

import pytest

from harness import wait_for
from harness.keyboard import guard_of
from harness.server import ROOT
from tmux_agents.host.keyboard import SCRIPT_KEYS, paste, press
from tmux_agents.host.panes import open_pane
from tmux_agents.host.tmux import show

pytestmark = pytest.mark.every_tmux


def recorder(server, name, beside=None):
    """A pane that takes bracketed pastes, and a function that gives the bytes that it has had."""
    file = server.work / name
    file.touch()
    command = f"stty raw -echo; printf '\\033[?2004hready'; exec cat >{file}"
    split = ("split-window", "-dPF", "#{pane_id}", "-t", beside, command)
    pane = server.tmux(*split) if beside else server.window(command)
    wait_for(lambda: server.format("#{pane_current_command} #{cursor_x}", pane) == "cat 5")
    return pane, file.read_bytes


def test_tmux_takes_text_and_paths_as_they_are_in_any_locale(server, tmux):
    pane, received = recorder(server, "received")
    texts = ["x;", "-x y", "$HOME #{host}", "one\ntwo", "y" * 17_000]
    folder = server.work / "p#Sx"
    folder.mkdir()

    assert tmux.ask([show("é\t|")]) == ["é\t|\n"]
    for text in texts:
        paste(tmux, guard_of(tmux, pane), text, "", [], 0)
    opened = open_pane(tmux, "$0", "name", str(folder), split=False)

    wanted = "".join(f"\x1b[200~{text}\x1b[201~" for text in texts).encode()
    wait_for(lambda: received() == wanted, explain=lambda: received()[:200])
    wait_for(lambda: server.format("#{pane_current_path}", opened) == str(folder))


def test_no_key_goes_to_a_deaf_pane_or_to_a_synchronized_neighbour(server, tmux):
    pane, received = recorder(server, "own")
    neighbour, overheard = recorder(server, "neighbour", beside=pane)
    guard = guard_of(tmux, pane)

    for on, off in (("copy-mode", "copy-mode -q"), ("select-pane -d", "select-pane -e")):
        server.tmux(*on.split(), "-t", pane)
        assert guard_of(tmux, pane).capture.deaf, on
        assert not paste(tmux, guard, "text", "\r", [], 0), on
        server.tmux(*off.split(), "-t", pane)

    server.tmux("set", "-w", "-t", pane, "synchronize-panes", "on")
    assert paste(tmux, guard, "", "\r", [], 0)
    assert press(tmux, guard, "C-c")
    server.tmux.text(neighbour, ".")
    wait_for(lambda: overheard().endswith(b".") and received().endswith(b"."))
    assert (received(), overheard()) == (b"\r\x03.", b".")


def test_no_key_goes_to_a_new_row_or_program_under_the_same_cursor(server, tmux):
    steps = r"printf ready; read x; printf '\rYes? '; read x; exec cat"
    pane = server.window(f"stty -echo; {steps}")
    server.wait_text(pane, "ready")

    guard = guard_of(tmux, pane)
    server.keys(pane, "Enter")
    server.wait_text(pane, "Yes?")
    assert not paste(tmux, guard, "", "\r", [], 0)

    guard = guard_of(tmux, pane)
    server.keys(pane, "Enter")
    wait_for(lambda: server.format("#{pane_current_command}", pane) == "cat")
    assert not paste(tmux, guard, "", "\r", [], 0)


def dialog_in(server, tmux):
    """A pane with a dialog, and a function that draws another command in it."""
    pane, received = recorder(server, "own")

    def draw(command):
        with open(server.format("#{pane_tty}", pane), "w") as terminal:
            terminal.write(f"\x1b[H\x1b[2JRun it?\r\n{'x' * 50} {command}\r\n1. Yes")
        server.wait_text(pane, command)
        return replace(guard_of(tmux, pane), dialog_rows=range(3))

    return pane, received, draw


def test_no_key_goes_to_a_dialog_whose_command_differs_in_one_character(server, tmux):
    _, received, draw = dialog_in(server, tmux)
    earlier, present = draw("rm -r ."), draw("rm -r /")

    assert not press(tmux, earlier, "1")
    assert press(tmux, present, "2")

    wait_for(lambda: received() == b"2", explain=received)


@pytest.mark.parametrize("how", ["send-keys", "paste-buffer"])
def test_no_key_goes_to_a_dialog_that_a_script_has_just_answered(server, tmux, how):
    pane, received, draw = dialog_in(server, tmux)
    server.tmux("source-file", ROOT / "conf/hooks.conf")
    server.tmux("set-option", "-pt", pane, "@agent-state", "blocked")
    guard = draw("make")
    assert press(tmux, guard, "a")
    assert press(tmux, guard, "b")

    # The clock may tick twice between the two on a busy machine, and the key is then due.
    began = int(time.time())
    server.keys(pane, "y") if how == "send-keys" else server.tmux.paste(pane, "y")
    is_held = not press(tmux, guard, "1")

    assert is_held or int(time.time()) - began > SCRIPT_KEYS
    wait_for(lambda: press(tmux, guard, "2"))
    wait_for(lambda: received().endswith(b"2"), explain=received)


def test_no_key_goes_while_a_person_types_in_a_synchronized_neighbour(server, tmux):
    pane, received = recorder(server, "own")
    neighbour, _ = recorder(server, "neighbour", beside=pane)
    server.tmux("select-window", "-t", pane)
    server.tmux("select-pane", "-t", neighbour)
    server.attach()
    guard = replace(guard_of(tmux, pane), quiet_since=int(time.time()) - 20)
    assert press(tmux, guard, "a")

    server.tmux("set-option", "-wt", pane, "synchronize-panes", "on")

    assert not press(tmux, guard, "b")
    wait_for(lambda: received() == b"a")
