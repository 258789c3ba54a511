"""The form that the `prefix + A` menu opens."""

import psutil
import pytest

from harness import composer, stand_in, wait_for
from harness.menu import FORM, arrived, choose, open_menu, shown_pane, wait_closed
from harness.tmux import run

pytestmark = pytest.mark.every_tmux


def open_form(server, size=(80, 24)):
    server.load()
    terminal = server.attach(*size)
    open_menu(terminal)
    choose(terminal, "n", FORM)
    return terminal


def repository(server):
    git = ["git", "-C", server.work, "-c", "user.name=t", "-c", "user.email=t@example.org"]
    run([*git, "init", "-q", "-b", "main"], server.env)
    run([*git, "commit", "-q", "--allow-empty", "-m", "first"], server.env)


@pytest.mark.slow
@pytest.mark.parametrize("size", [(80, 24), (40, 12)], ids=str)
def test_error_keeps_what_was_typed_and_every_field_applies(server, size):
    stand_in.install(server)
    repository(server)
    terminal = open_form(server, size)
    terminal.keys("Tab", "Tab", "topic", "Tab", "Right", "Tab", "mine", "Tab", "m1", "Tab", "lowx")
    choose(terminal, "Enter", "'lowx'")
    assert server.tmux("list-panes", "-aF", "#{pane_id}") == "%0"

    terminal.keys("BSpace", "Tab", "Left", "Enter")

    agent = arrived(server, terminal)
    assert (agent["name"], agent["branch"], agent["permissions"]) == ("mine", "topic", "skip")
    assert {"m1", 'model_reasoning_effort="low"'} <= set(psutil.Process(agent["pid"]).cmdline())
    assert server.format("#{window_panes}") == "2"
    wait_closed(terminal)


def test_preset_starts_in_a_recent_directory_with_a_pasted_prompt(server):
    recent = server.work / "recent"
    recent.mkdir()
    composer.install(server)
    stand_in.start(server, cwd=recent)
    server.configure(f'[presets.mine]\nkind = "fake"\ncommand = "{composer.COMMAND}"\n')
    terminal = open_form(server)
    terminal.keys("Right", "Tab", "C-n", "Up", "Up")
    terminal.paste("é #{pid} one\ntwo")
    terminal.keys("Enter")

    wait_closed(terminal)
    pane = shown_pane(server, terminal)
    server.wait_text(pane, "> é #{pid} one\n  two")
    assert server.agent(pane)["cwd"] == str(recent)


@pytest.mark.slow
def test_failure_after_the_form_was_hidden_is_still_shown(server):
    stand_in.install(server)
    repository(server)
    wait = f"until [ -e {server.folder}/go ]; do sleep 0.1; done"
    server.configure(f'[worktrees]\nsetup = "{wait}; echo no-disk; exit 1"\n')
    terminal = open_form(server)
    terminal.keys("Tab", "Tab", "topic")
    choose(terminal, "Enter", "Starting")
    terminal.keys("C-c")
    wait_closed(terminal)
    (server.folder / "go").touch()
    terminal.wait_text("│ no-disk", 30)


def test_escape_starts_nothing(server):
    stand_in.install(server)
    terminal = open_form(server)
    terminal.keys("Escape")
    wait_closed(terminal)
    wait_for(lambda: not any("key" in p.info["cmdline"] for p in server.plugin_processes()))
    assert server.json("list", "--all")["agents"] == []
