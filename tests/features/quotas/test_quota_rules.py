"""When a share is news, how that is worded, and what the accounts are called."""

from dataclasses import replace

import pytest

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.states import Source, State
from tmux_agents.features.notifications.news import (
    READING_TIME,
    AgentUpdate,
    News,
    NewsTracker,
    QuotaWarning,
)
from tmux_agents.features.notifications.settings import NotifySettings
from tmux_agents.features.notifications.wording import after_absence, in_notification, in_summary
from tmux_agents.features.quotas.readings import Quota
from tmux_agents.features.quotas.thresholds import new_crossing, still_needed
from tmux_agents.features.quotas.wording import account_names

QUOTA = Quota("codex", "/home/me/.codex", 300, 80, 20_000)
WARNING = QuotaWarning(("quota", "5h"), "a", "codex 5h quota reached 83%", "80%+", "resets 9", {})


def thresholds_told(*changes):
    told = []
    for change in changes:
        told += filter(None, [new_crossing(replace(QUOTA, **change), told)])
    return [crossing.threshold for crossing in told]


def agent(name, state=State.IDLE):
    return AgentInfo(name, name, "codex", state, None, Source.FILE, 0, 0, "%1", 1)


def review(tracker, now, **watched):
    updates = [AgentUpdate(agent(name), "", is_watched) for name, is_watched in watched.items()]
    tracker.review(updates, NotifySettings(), now)
    return [news.kind for news in tracker.waiting]


@pytest.mark.parametrize(
    ("shares", "told"),
    [([79.9], []), ([80, 79, 81, 94.9, 95, 99], [80, 95]), ([50, 97, 85, 100], [95])],
)
def test_each_threshold_is_news_once(shares, told):
    assert thresholds_told(*({"used_percent": share} for share in shares)) == told


@pytest.mark.parametrize(
    "other", [{"account": "/b"}, {"model": "Spark"}, {"window_minutes": 60}, {"resets_at": 38_000}]
)
def test_another_window_is_news_again_but_jitter_is_not(other):
    jitter = [{"resets_at": 20_007}, {"resets_at": 19_990}]

    assert thresholds_told({}, *jitter, other, {}, other) == [80, 80]


def test_crossing_is_kept_a_little_past_its_reset():
    told = [new_crossing(QUOTA, [])]

    assert (still_needed(told, 20_010), still_needed(told, 30_000)) == (told, [])


@pytest.mark.parametrize(
    "names",
    [
        {"/srv/any": "codex"},
        {"/me/.codex": "codex", "/me/.codex-work": "codex-work", "/me/job": "codex:job"},
        {"/me/.codex": "codex:me/.codex", "/me/job/.codex": "codex:job/.codex"},
        {"/.a": "codex:/.a", "/a": "codex:/a"},
    ],
)
def test_accounts_of_one_kind_are_named_by_their_folders(names):
    found = account_names([("claude", "/me/.claude"), *(("codex", folder) for folder in names)])

    assert list(found.values()) == ["claude", *names.values()]


def test_notice_goes_once_it_has_been_readable_and_any_agent_is_watched():
    tracker = NewsTracker()
    tracker.add(WARNING)

    assert review(tracker, 100, a=True, b=False) == ["quota"]
    assert review(tracker, 100 + READING_TIME, a=False, b=False) == ["quota"]
    assert review(tracker, 100 + READING_TIME, a=False, b=True) == []


def test_warning_is_sent_although_its_agent_has_just_exited():
    tracker = NewsTracker()
    tracker.add(WARNING)
    review(tracker, 100, a=False)
    review(tracker, 101)

    assert in_notification(tracker.take_burst(101)) == (WARNING.title, WARNING.body)
    assert review(tracker, 102) == []


def test_warning_keeps_its_words_beside_other_news():
    done = News("complete", agent("a", State.COMPLETE), 0)
    warning = News("quota", agent("a"), 0, quota=WARNING)

    title, body = in_notification([warning, done])

    assert title == "a done"
    assert body.endswith("codex 5h quota reached 83%: resets 9")
    assert in_summary([warning], None) == ("80%+", "codex 5h quota reached 83% resets 9")
    assert after_absence([("quota", "a")])[1] == "while away: a near quota"
