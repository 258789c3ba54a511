"""The plugin's keys, pressed on an attached client."""

import re

import pytest

from harness import Server, Terminal, wait_for
from harness.plugin import messages

pytestmark = pytest.mark.every_tmux

OWN_BINDING = "bind-key N set-option -g @pressed yes\n"
TAKEN = "tmux-agents: prefix + N is taken; set @agents-next-key to another key"


def report(server: Server, state: str, session: str = "main") -> str:
    pane = server.tmux("new-window", "-dP", "-F", "#{pane_id}", "-t", f"{session}:", "exec cat")
    for word in ("running", state):
        server.tmux("set-option", "-p", "-t", pane, "@agent-report", word)
        wait_for(lambda word=word: server.option(pane, "@agent-state") == word)
    return pane


def press_to_reach(server: Server, terminal: Terminal, key: str, pane: str) -> None:
    __tracebackhide__ = True
    terminal.keys("C-b", key)
    wait_for(lambda: server.tmux("list-clients", "-F", "#{pane_id}") == pane, 10, terminal.screen)


def our_keys(server: Server) -> list[str]:
    return re.findall(r"-T prefix +(\S+) .* key next ", server.tmux("list-keys", "-T", "prefix"))


def test_next_visits_those_who_need_the_user_and_returns(server):
    server.load()
    terminal, origin = server.attach(), server.format("#{pane_id}")
    server.tmux("new-session", "-d", "-s", "other", "exec cat")
    finished, _, failed = (report(server, state) for state in ("complete", "running", "error"))
    blocked = report(server, "blocked", "other")
    for pane in (blocked, failed, finished, origin, blocked, failed, origin):
        press_to_reach(server, terminal, "N", pane)


def test_next_says_so_when_nobody_needs_the_user(server):
    server.load()
    terminal = server.attach()
    report(server, "running")
    terminal.keys("C-b", "N")
    wait_for(lambda: "No agent needs you." in server.tmux("show-messages"))
    assert server.format("#{window_index} #{pane_in_mode}") == "0 0"


@pytest.mark.slow
@pytest.mark.parametrize("attached", [True, False], ids=["attached", "detached"])
def test_bound_key_is_left_alone_with_one_notice(new_server, attached):
    server = new_server(OWN_BINDING)
    terminal = server.attach() if attached else None
    server.load()
    wait_for(lambda: server.json("sidecar", "status").get("warnings"))
    terminal = terminal or server.attach()
    terminal.wait_text(TAKEN)
    terminal.keys("C-b", "N")
    wait_for(lambda: server.format("#{@pressed}") == "yes")
    server.load()
    server.cli("sidecar", "restart")
    wait_for(lambda: server.json("sidecar", "status")["warnings"])
    # Once this has been applied, the pass that found the key taken is over.
    server.tmux("set-option", "-g", "@agents-pane-border", "top")
    wait_for(lambda: server.format("#{pane-border-status}") == "top")
    assert messages(server) == [TAKEN]


@pytest.mark.slow
@pytest.mark.parametrize("key", ["N", "c", "#"])
def test_key_set_by_option_wins(new_server, key):
    server = new_server(f"{OWN_BINDING}set -g @agents-next-key '{key}'\n")
    server.load()
    terminal = server.attach()
    press_to_reach(server, terminal, key, report(server, "blocked"))
    assert messages(server) == []


@pytest.mark.slow
def test_changed_key_option_unbinds_the_old_key(server):
    server.load()
    terminal = server.attach()
    assert our_keys(server) == ["N"]
    for key, listed in (("'", ["\\'"]), ("off", []), ("M-g", ["M-g"])):
        server.tmux("set-option", "-g", "@agents-next-key", key)
        wait_for(lambda listed=listed: our_keys(server) == listed, 10, lambda: our_keys(server))
    press_to_reach(server, terminal, "M-g", report(server, "blocked"))


def test_users_binding_that_calls_the_plugin_is_kept(new_server):
    server = new_server("bind-key G run-shell '#{@tmux-agents} list'\n")
    server.load()
    assert "#{@tmux-agents} list" in server.tmux("list-keys", "-T", "prefix")


@pytest.mark.slow
def test_bad_key_name_gives_a_message_and_the_badges_still_work(new_server):
    server = new_server("set -g @agents-next-key Bogus\n")
    terminal = server.attach(120, 24)
    server.load()
    terminal.wait_text("tmux-agents: unknown key: Bogus; set @agents-next-key")
    terminal.keys("Space")
    report(server, "blocked")
    terminal.wait_text("▲ agent-1")
