"""The message that tells a new user which keys to press."""

import shlex

import pytest

from harness import ROOT, wait_for
from harness.plugin import messages
from tmux_agents.features.plugin.key_bindings import introduce

pytestmark = pytest.mark.every_tmux

LOAD = f"run-shell {shlex.quote(shlex.quote(str(ROOT / 'agents.tmux')))}\n"
WELCOME = "tmux-agents: press C-b, then B (board), N (next agent), S (send) or A (start)"


def as_for_a_new_user(server):
    server.tmux("set-option", "-g", "@agents-welcome", "on")
    return server


def wait_idle_for_longer_than_a_welcome_takes(server):
    """Wait until the client has been quiet, and the sidecar has been through the settings since."""
    quiet = "#{e|>:#{e|-:%s,#{client_activity}},2}"
    server.tmux("set-option", "-g", "@quiet", quiet)
    wait_for(lambda: server.tmux("list-clients", "-F", "#{T:@quiet}") == "1")
    for side in ("top", "bottom", "off"):
        server.tmux("set-option", "-g", "@agents-pane-border", side)
        wait_for(lambda side=side: server.format("#{pane-border-status}") == side)


@pytest.mark.slow
def test_user_who_attaches_after_the_load_is_told_once_for_all_servers(new_server):
    server = as_for_a_new_user(new_server(LOAD))
    wait_for(lambda: server.json("sidecar", "status")["pid"])
    server.cli("sidecar", "restart")

    server.attach().wait_text(WELCOME)

    server.load()
    server.cli("sidecar", "restart")
    wait_idle_for_longer_than_a_welcome_takes(server)
    assert messages(server) == [WELCOME]
    second = new_server(LOAD, {"XDG_STATE_HOME": server.env["XDG_STATE_HOME"]})
    as_for_a_new_user(second).attach()
    wait_idle_for_longer_than_a_welcome_takes(second)
    assert messages(second) == []


@pytest.mark.slow
def test_it_names_the_keys_that_are_really_bound_after_the_warning(new_server):
    config = "set -g prefix C-a\nbind N clock-mode\nset -g @agents-send-key off\n"
    config += "set -g @agents-board-key '#'\nset -g @agents-monitor-key M-m\n"
    server = as_for_a_new_user(new_server(config))
    terminal = server.attach()

    server.load()

    terminal.wait_text("prefix + N is taken")
    terminal.wait_text("tmux-agents: press C-a, then # (board), A (start) or M-m (monitor)", 20)


def test_option_turns_it_off(server):
    server.attach()
    server.load()
    wait_idle_for_longer_than_a_welcome_takes(server)
    assert messages(server) == []
    assert not (server.home / ".local/state/tmux-agents/welcomed").exists()


def test_one_key_or_none_reads_well():
    notes = "c     Create a new window\nSpace Send a message to an agent\n"
    assert introduce("C-b", notes) == "tmux-agents: press C-b, then Space (send)"
    assert introduce("C-b", "c Create a new window\n") == introduce("None", notes) == ""
