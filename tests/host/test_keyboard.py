"""The bytes that reach a pane, and the panes that must get none."""

import pytest

from harness import wait_for
from harness.keyboard import guard_of
from tmux_agents.host.keyboard import paste, press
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
