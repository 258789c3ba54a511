"""How an overlap and a shared checkout are told, beside the other news."""

from dataclasses import replace

import pytest

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.states import Source, State
from tmux_agents.features.notifications.news import (
    READING_TIME,
    AgentUpdate,
    Clash,
    NewsTracker,
    in_sight,
)
from tmux_agents.features.notifications.settings import NotifySettings
from tmux_agents.features.notifications.wording import in_notification, in_summary

OVERLAP = Clash("overlap", ("x", "y"), "a", ("tax",), ("b\x1b[2J\n.py", "c", "d", "e"))


def review(tracker, now, **states):
    """The user is looking at `a`."""
    agents = [
        AgentInfo(n, n, "codex", State(state), None, Source.FILE, int(now), 0, "%1", 1, task="Pay")
        for n, state in states.items()
    ]
    updates = [AgentUpdate(agent, "", agent.id == "a") for agent in agents]
    tracker.review(updates, NotifySettings(), now)
    return [news.kind for news in in_sight(tracker.waiting)]


def test_overlap_names_the_branch_and_the_files_and_stays_until_it_is_read():
    tracker = NewsTracker()
    tracker.add(OVERLAP)

    assert review(tracker, 100, a="idle") == ["overlap"]

    assert in_summary(tracker.waiting, "a")[0] == "a overlap"
    assert in_notification(tracker.waiting) == ("a overlaps tax", "b .py, c, d and 1 more")
    assert review(tracker, 100 + READING_TIME, a="idle") == []


def test_blocked_agent_comes_first_and_the_overlap_is_not_lost_behind_it():
    tracker = NewsTracker()
    review(tracker, 100, a="idle", b="running")
    tracker.add(OVERLAP)

    assert review(tracker, 101, a="idle", b="blocked") == ["blocked"]

    title, body = in_notification(tracker.take_burst(103))
    assert (title, body) == ("b blocked", "Pay; a overlaps tax: b .py, c, d and 1 more")
    assert review(tracker, 200, a="idle", b="running") == ["overlap"]
    assert review(tracker, 200 + READING_TIME, a="idle", b="running") == []


def test_overlap_that_has_gone_is_withdrawn():
    tracker = NewsTracker()
    tracker.add(OVERLAP)
    review(tracker, 100, a="idle")

    tracker.withdraw(OVERLAP.key)

    assert tracker.take_burst(102) == []


def test_only_a_notice_that_is_being_read_wakes_the_sidecar():
    for agent_id, due in (("a", 100 + READING_TIME), ("b", None)):
        tracker = NewsTracker()
        tracker.add(replace(OVERLAP, agent_id=agent_id))
        review(tracker, 100, a="idle", b="idle")
        tracker.take_burst(102)
        assert tracker.next_review(NotifySettings(), 102) == due


@pytest.mark.slow
@pytest.mark.every_tmux
@pytest.mark.parametrize("users_own", ["", "@agents-notify-on "])
@pytest.mark.parametrize("later", ["", " overlap shared"])
def test_update_turns_new_events_on_unless_the_user_chose_the_old_ones(server, users_own, later):
    def after_a_load():
        server.tmux("set-option", "-g", "@agents-notify-on", old)
        server.load()
        return server.tmux("show-options", "-gv", "@agents-notify-on")

    first = "blocked error complete context"
    old = first + later
    if later:
        server.tmux("set-option", "-g", "@agent-f-renewed-agents-notify-on", "1")
    server.tmux("set-option", "-g", "@agent-users-own", users_own)

    assert after_a_load() == (old if users_own else f"{first} overlap shared quota")
    assert after_a_load() == old
