"""What changes between our look and our keys is caught by tmux itself."""

import time

import pytest

from harness import composer, wait_for
from tmux_agents.host.keyboard import Guard, paste
from tmux_agents.host.survey import survey
from tmux_agents.host.tmux import Tmux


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
    seen = survey(tmux, [pane], layout=True)
    capture = seen.captures[pane]
    guard = Guard(seen.panes[pane], capture, capture.view.cursor[1], int(time.time()) - 3)
    text = '#{a} } ; $b ~ "c" \\ %1 é'

    CHANGES[change](server, pane)

    assert paste(tmux, guard, text, "", [], 0) is (change == "nothing")
    assert server.tmux("list-buffers") == ""
    if change == "nothing":
        server.wait_text(pane, text)
