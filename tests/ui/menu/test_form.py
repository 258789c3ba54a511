"""The form that the `prefix + A` menu opens."""

import re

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


def test_only_what_the_users_shell_would_find_is_offered(server):
    (server.home / "tools").mkdir()
    stand_in.install(server).rename(server.home / "tools/codex")
    with (server.home / ".bash_profile").open("a") as profile:
        profile.write("export PATH=$HOME/tools:$PATH\n")
    server.configure(f"""
        [presets.own]
        kind = "claude"
        command = "sh -c true"
        [presets.relative]
        kind = "claude"
        cwd = "{server.home}"
        command = "tools/codex"
        [presets.broken]
        kind = "codex"
        command = "no-such-program"
        [presets.absent]
        kind = "claude"
        [repositories."/srv/shop".agents.pi]
        command = "env pi"
    """)

    terminal = open_form(server)

    offered = re.search(r"←/→ ([\w, ]+)", terminal.screen())[1]
    assert sorted(offered.strip().split(", ")) == ["codex", "own", "pi", "relative"]


def test_form_says_so_when_no_agent_is_installed(server):
    server.load()
    terminal = server.attach()
    open_menu(terminal)
    choose(terminal, "n", "no agent is on your shell's PATH; install one")
    assert FORM not in terminal.screen()


def test_escape_starts_nothing(server):
    stand_in.install(server)
    terminal = open_form(server)
    terminal.keys("Escape")
    wait_closed(terminal)
    wait_for(lambda: not any("key" in p.info["cmdline"] for p in server.plugin_processes()))
    assert server.json("list", "--all")["agents"] == []
