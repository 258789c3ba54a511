"""When a turn has ended in a checkout, and which agents share one."""

import pytest

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.states import Source, State
from tmux_agents.features.worktrees.tracking.work_places import WorkPlaces


def note(places, state, name="a", root="/shop", turn="", since=100):
    state, _, reason = state.partition(":")
    fields = (name, name, "codex", State(state), reason or None, Source.FILE, since, 0, "%1", 1)
    return places.note(AgentInfo(*fields, repository=root), turn, 100)


@pytest.mark.parametrize("end", ["complete", "error", "idle", "exited"])
def test_turn_ends_once_however_it_ends(end):
    places = WorkPlaces()
    for state in ("idle", "running", "blocked:permission", "unknown", "paused"):
        assert not note(places, state)

    assert note(places, end) == {"/shop"}
    assert not note(places, end)


@pytest.mark.parametrize("states", ["complete complete", "starting blocked:trust idle exited"])
def test_what_is_no_turn_ends_none(states):
    places = WorkPlaces()
    assert not any(note(places, state) for state in states.split())


def test_turn_that_was_too_short_to_see_ends_but_one_from_before_does_not():
    places = WorkPlaces()
    note(places, "complete", turn="1", since=50)
    assert not note(places, "complete", turn="1 by its record", since=50)
    assert note(places, "complete", turn="2", since=101) == {"/shop"}


def test_turn_that_moves_ends_in_both_checkouts():
    places = WorkPlaces()
    note(places, "running")
    note(places, "running", root="/side")
    assert note(places, "complete", root="/side") == {"/shop", "/side"}


def test_checkout_is_shared_while_two_live_agents_have_worked_there():
    places = WorkPlaces()
    note(places, "complete")
    note(places, "idle", "b")
    note(places, "running", "c", root=None)
    note(places, "running", "d", root=None)
    assert places.shared() == {}
    note(places, "running", "b")
    note(places, "idle", "b")
    assert places.shared() == {"/shop": ["a", "b"]}
    note(places, "idle", "b", root="/side")
    assert places.shared() == {}
