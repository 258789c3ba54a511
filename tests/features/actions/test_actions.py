"""The user's own `[actions]`, from the command line and from an agent's menu."""

import json
import re

import pytest

from harness import ROOT, gateways, stand_in, wait_for
from harness.menu import choose, entries, open_menu, wait_closed
from harness.puppet import Puppet
from harness.tmux import run
from tmux_agents.core.user_actions import BOARD_KEYS, PAGE_KEYS


def define(server, **actions):
    """Each action is a key and a command."""
    server.configure(
        "".join(
            f"[actions.{name}]\nkey = {json.dumps(key)}\ncommand = {json.dumps(command)}\n"
            for name, (key, command) in actions.items()
        )
    )


def agents_menu(server):
    terminal = server.attach()
    open_menu(terminal)
    choose(terminal, "1", "Go to")
    return terminal


@pytest.mark.slow
def test_actions_are_listed_and_completed_as_soon_as_they_are_saved(server):
    assert "No actions" in server.cli("action").stdout
    define(server, pr=("P", "gh pr create"), Test=("t", "make test"))

    assert server.json("action")["actions"] == [
        {"name": "pr", "key": "P", "command": "gh pr create"},
        {"name": "test", "key": "t", "command": "make test"},
    ]
    assert "test  t    make test" in server.cli("action").stdout
    assert server.cli("complete", "--", "action", "p").stdout == "pr\tgh pr create\n"


def test_agents_facts_reach_the_command_as_variables_and_never_run(server):
    folder, branch = server.work / "a 'b' $(touch ran) ;\n`c`", "fix/$(touch${IFS}ran);x"
    run(["git", "init", "-q", "-b", branch, folder], server.env)
    (server.work / "link").symlink_to(folder)
    names = ("name", "id", "kind", "state", "pane", "window", "session", "cwd", "branch")
    words = " ".join(f'"$TMUX_AGENTS_{name.upper()}"' for name in names)
    define(server, show=("S", f"printf '%s|' {words} \"$(pwd -P)\"; echo said >&2"))
    server.load()
    agent = server.agent(stand_in.start(server, cwd=server.work / "link"))

    ran = server.json("action", "SHOW", "codex-1")

    assert ran["output"].split("|") == [*(agent[name] for name in names), str(folder), "said\n"]
    assert (agent["branch"], ran["status"], ran["agent"]["id"]) == (branch, 0, agent["id"])
    assert list(server.folder.rglob("ran")) == []


def test_command_has_the_shells_path_and_reaches_the_agents_server(server):
    (server.home / "tools").mkdir()
    tool = server.home / "tools/mine"
    tool.write_text('#!/bin/sh\ntmux-agents rename "$TMUX_AGENTS_ID" "$FROM_PROFILE"\n')
    tool.chmod(0o755)
    with (server.home / ".bash_profile").open("a") as profile:
        profile.write("export PATH=$HOME/tools:$PATH FROM_PROFILE=renamed\n")
    define(server, mine=("m", "mine"))
    server.load()
    pane = stand_in.start(server)

    server.cli("action", "mine", pane)

    assert server.agent(pane)["name"] == "renamed"


def test_failing_command_fails_and_an_exited_agent_has_no_pane(server):
    define(server, fail=("F", 'echo "[$TMUX_AGENTS_PANE] $TMUX_AGENTS_STATE"; exit 3'))
    Puppet(server, "gone")
    server.cli("stop", "gone")

    done = server.cli("action", "fail", "gone", check=False)

    assert (done.returncode, done.stdout) == (1, "[] exited\n")
    assert "fail failed with status 3" in done.stderr
    assert server.json("action", "fail", "gone", check=False)["status"] == 3


def test_what_cannot_run_says_why(server):
    def error(*words):
        failure = server.json("action", *words, check=False)
        return f"{failure['error_detail']['code']}: {failure['error']}"

    define(server, mark=("m", f"touch {server.work}/ran"))
    server.load()
    gateways.install(server, "ssh")
    remote = server.window(f"ssh -t box {stand_in.install(server)}")
    server.wait_state(remote, "idle")
    (server.work / "removed").mkdir()
    homeless = stand_in.start(server, cwd=server.work / "removed")
    (server.work / "removed").rmdir()

    assert "through ssh, and has no directory on this machine" in error("mark", remote)
    assert re.match("not_found: .*removed.*no longer exists", error("mark", homeless))
    assert error("mark").startswith("usage: name the agent")
    assert error("mark", "nobody").startswith("not_found: no live agent")
    assert "no action 'other'; use one of mark" in error("other", remote)
    define(server, mark=("x", "true"))
    assert "config.toml:2: actions.mark.key is 'x'" in error("mark", remote)
    assert not (server.work / "ran").exists()


@pytest.mark.every_tmux
def test_menu_runs_an_action_in_a_popup_that_stays_until_a_key(server):
    script = 'printf "Title? "; read -r title; echo "$TMUX_AGENTS_NAME: $title."; exit 4'
    define(server, pr=("P", script), semi=(";", "true"), hash=("#", "true"), quote=('"', "true"))
    server.load()
    stand_in.start(server)
    terminal = agents_menu(server)
    assert entries(terminal)[-4:] == [("P", "pr"), (";", "semi"), ("#", "hash"), ('"', "quote")]

    choose(terminal, "P", "Title?")
    # The last key is typed ahead, and must not close the output.
    terminal.keys("a", "x", "BSpace", "b", "Enter", "z")

    terminal.wait_text("pr failed with status 4. Press any key.")
    assert "codex-1: ab." in terminal.screen()
    terminal.keys("Up")
    wait_closed(terminal)
    assert server.screen("main:0").strip() == "$"


@pytest.mark.slow
def test_ctrl_c_ends_the_command_and_keeps_its_output(server):
    define(server, long=("L", "echo begun; exec cat"))
    server.load()
    stand_in.start(server)
    terminal = agents_menu(server)
    choose(terminal, "L", "begun")

    choose(terminal, "C-c", "long was interrupted. Press any key.")

    assert "begun" in terminal.screen()


@pytest.mark.slow
def test_menu_says_why_an_action_cannot_run(server):
    define(server, pr=("P", "true"))
    server.load()
    gateways.install(server, "ssh")
    server.wait_state(server.window(f"ssh -t box {stand_in.install(server)}"), "idle")
    terminal = agents_menu(server)

    terminal.keys("P")

    wait_for(lambda: "cannot run pr: codex-1 is reached" in terminal.screen(), 30, terminal.screen)


def test_manual_lists_the_keys_that_no_action_can_have():
    sentence = (ROOT / "docs/menu.md").read_text().split("for themselves:")[1].split("\n\n")[0]
    listed = " ".join(re.findall(r"`(.*?)`", sentence)).split()
    assert {*listed, *"0123456789"} == BOARD_KEYS | PAGE_KEYS
