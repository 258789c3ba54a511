"""Whose keys hold a message, when the agent's window is in several sessions."""

import time

import pytest

from harness import composer, wait_for
from harness.puppet import Puppet
from tmux_agents.host.keyboard import Guard, paste
from tmux_agents.host.tmux_snapshot import take_snapshot

pytestmark = [pytest.mark.every_tmux, pytest.mark.slow]


def two_clients(server, pane, sharing):
    """Attach one to `main`, where it shows the pane, and one to `other`, in another window."""
    if sharing == "grouped":
        server.tmux("new-session", "-d", "-s", "other", "-t", "main")
    else:
        server.tmux("new-session", "-d", "-s", "other")
        server.tmux("link-window", "-d", "-s", pane, "-t", "other:")
    show(server, "main", pane)
    server.tmux("select-window", "-t", "other:^")
    return server.attach(120, 41, "main"), server.attach(120, 41, "other")


def show(server, session, pane):
    server.tmux("select-window", "-t", f"{session}:{server.format('#{window_id}', pane)}")


def activity(server):
    return max(map(int, server.tmux("list-clients", "-F", "#{client_activity}").split()))


def press_a_key(server, terminal, after):
    """The key changes no screen. It is pressed until tmux has seen it in a second past `after`."""
    wait_for(lambda: terminal.keys("C-b", "F12") or activity(server) > after)


@pytest.mark.parametrize("sharing", ["grouped", "linked"])
def test_guard_counts_the_keys_of_only_those_sessions_that_show_the_pane(server, tmux, sharing):
    def is_held_after(*terminals):
        quiet_since = activity(server)
        seen = take_snapshot(tmux, [pane], layout=True)
        for terminal in terminals:
            press_a_key(server, terminal, activity(server))
        guard = Guard(seen.panes[pane], seen.captures[pane], 0, quiet_since)
        return not paste(tmux, guard, "", "", [], 0)

    pane = server.window(f"exec {composer.COMMAND}")
    server.wait_text(pane, "Enter sends")
    first, second = two_clients(server, pane, sharing)
    wait_for(lambda: not is_held_after())

    assert not is_held_after(second)
    assert is_held_after(first)
    assert is_held_after(first, second)

    show(server, "other", pane)
    server.tmux("select-window", "-t", "main:^")
    wait_for(lambda: not is_held_after())
    assert not is_held_after(first)
    assert is_held_after(second, first)


def test_message_goes_at_once_while_someone_types_in_another_window_of_the_group(server):
    bob = Puppet(server, "bob")
    first, second = two_clients(server, bob.pane, "grouped")
    attached_at = activity(server)
    wait_for(lambda: time.time() > attached_at + 4)

    press_a_key(server, second, activity(server))
    assert server.json("send", "bob", "one")["message"]["status"] == "delivered"

    server.wait_state(bob.pane, "complete")
    press_a_key(server, first, activity(server))
    held = server.json("send", "bob", "two")["message"]
    assert (held["status"], held["reason"]) == ("held", "typing")
