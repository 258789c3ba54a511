"""What changes between our look and our keys is caught by tmux itself."""

import time

import pytest

from harness import composer, stand_in, wait_for
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.screens.rules import ScreenRules
from tmux_agents.core.states import Source, State
from tmux_agents.host.keyboard import Guard, paste
from tmux_agents.host.tmux import Tmux
from tmux_agents.host.tmux_snapshot import take_snapshot
from tmux_agents.watcher.screen_history import ScreenHistory

pytestmark = pytest.mark.main_flow


def open_dialog(server, pane):
    server.type(pane, "deploy")
    server.wait_text(pane, "Allow this")


def type_a_draft(server, pane):
    server.keys(pane, "x", "Home")
    server.wait_text(pane, "> x")


def die(server, pane):
    server.tmux("set", "-g", "remain-on-exit", "on")
    server.keys(pane, "C-c")
    wait_for(lambda: server.format("#{pane_dead}", pane) == "1")


def press_a_key(server, pane):
    server.tmux("select-window", "-t", pane)
    server.attach(120, 41)


CHANGES = {
    "nothing": lambda *_: None,
    "dialog": open_dialog,
    "draft": type_a_draft,
    "dead": die,
    "person": press_a_key,
    "copy mode": lambda server, pane: server.tmux("copy-mode", "-t", pane),
    "gone": lambda server, pane: server.tmux("kill-pane", "-t", pane),
}


@pytest.mark.parametrize("change", CHANGES)
def test_paste_goes_only_into_the_pane_as_it_was_seen(server, change, monkeypatch):
    monkeypatch.setenv("PATH", server.env["PATH"])
    tmux, pane = Tmux(str(server.socket)), server.window(f"exec {composer.COMMAND}")
    server.wait_text(pane, "Enter sends")
    seen = take_snapshot(tmux, [pane], layout=True)
    capture = seen.captures[pane]
    guard = Guard(seen.panes[pane], capture, capture.view.cursor[1], int(time.time()) - 3)
    text = '#{a} } ; $b ~ "c" \\ %1 é'

    CHANGES[change](server, pane)

    assert paste(tmux, guard, text, "", [], 0) is (change == "nothing")
    assert server.tmux("list-buffers") == ""
    if change == "nothing":
        server.wait_text(pane, text)


def test_last_look_still_guards_while_a_new_profile_awaits_the_next(server, monkeypatch):
    monkeypatch.setenv("PATH", server.env["PATH"])
    tmux, pane = Tmux(str(server.socket)), server.window(f"exec {stand_in.install(server)}")
    rules, viewer = load_profiles(server.home)[0]["codex"].screen, ScreenHistory()

    def look(rules):
        seen, verdict = take_snapshot(tmux, [pane], layout=True), Verdict(State.IDLE, Source.SCREEN)
        viewer.see(
            seen.captures[pane], rules, 0, verdict, remote=False, counts=False, interrupting=False
        )
        return viewer.reading.composer_row and seen.panes[pane]

    # The cursor is placed last.
    wait_for(lambda: look(rules) and viewer.capture.view.cursor[1] == viewer.reading.composer_row)
    seen = look(rules)

    viewer.forget()

    guard = Guard(seen, viewer.capture, viewer.reading.composer_row, int(time.time()) - 3)
    assert paste(tmux, guard, "x", "", [], 0)
    assert not look(ScreenRules())
