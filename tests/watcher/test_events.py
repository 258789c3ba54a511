"""What subscribers hear of the agents that an earlier sidecar knew."""

import contextlib
import os
from unittest.mock import Mock

import pytest

from tmux_agents.core.states import State
from tmux_agents.host.capabilities import process_table
from tmux_agents.store.store import Store
from tmux_agents.watcher.events import Events
from tmux_agents.watcher.roster import Roster

TABLE = process_table()
PANE = Mock(id="%1", window="@1", sessions=["$1"], place=None)


@pytest.fixture
def start_sidecar(tmp_path):
    """Gives a new roster on the same store, and the changes that it announces."""
    with contextlib.closing(Store(os.fspath(tmp_path / "store.sqlite"))) as store:

        def start(server):
            events, heard = Events(), []
            roster = Roster(store, server, TABLE, events)
            events.agent_changed.subscribe(heard.append)
            roster.load()
            return roster, heard

        yield start


def discover(roster):
    agent = roster.admit("job", PANE, TABLE.get(os.getpid()))
    roster.update(agent)
    return agent


def test_each_change_comes_with_what_was_there_before(start_sidecar):
    roster, heard = start_sidecar("server")

    roster.rename(discover(roster), "build")

    assert [(each.before and each.before.name, each.after.name) for each in heard] == [
        (None, "job-1"),
        ("job-1", "build"),
    ]


def test_agent_is_not_new_again_after_a_restart(start_sidecar):
    first, _ = start_sidecar("server")
    known = first.info_of(discover(first).id)
    second, heard = start_sidecar("server")

    discover(second)

    assert [(each.before, each.after.id) for each in heard] == [(known, known.id)]


def test_subscribers_hear_of_an_agent_that_was_lost_with_its_server(start_sidecar):
    discover(start_sidecar("old server")[0])

    _, [change] = start_sidecar("new server")

    assert change.before.state is State.STARTING
    assert (change.after.state, change.after.reason) == (State.EXITED, "lost")
