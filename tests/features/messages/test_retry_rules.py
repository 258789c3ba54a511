"""Which failures get a retry, and what calls one off."""

from dataclasses import replace

import pytest

from tmux_agents.core.conversation import Began, Conversation, Ended, OwnWait, Prompt
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.message import Message, MessageStatus
from tmux_agents.core.states import Ending, Source, State
from tmux_agents.features.messages.retry_rules import (
    Standing,
    by_option,
    parse_option,
    why_called_off,
)

ON = frozenset({"usage_limit", "overloaded"})
FAILED = [Began(90), Prompt("work", 90), Ended(100, Ending.FAILED)]
WOKEN = [Began(150), Ended(151, Ending.FAILED)]
CANCEL = OwnWait(120, is_on=False, is_cancelled=True)


def standing(entries=FAILED, state=State.ERROR, reason="overloaded", resets_at=None, last=None):
    conversation = Conversation()
    for entry in entries:
        conversation = conversation.after(entry)
    ended = conversation.recent[-1].at
    verdict = Verdict(state, Source.FILE, reason, ended, turn=str(ended))
    return Standing(verdict, conversation, True, resets_at, last)


def planned(status=MessageStatus.HELD, reason=None):
    retry = by_option(standing(), ON, 101)
    return Message("1", "a", "a", "user", 101, status=status, reason=reason, retry=retry)


@pytest.mark.parametrize(
    ("value", "reasons", "wrong"),
    [
        ("", set(), None),
        ("OFF", set(), None),
        (" Usage_Limit,overloaded\r", ON, None),
        ("overloaded sign_in", {"overloaded"}, "sign_in"),
        ("on", ON, None),
        ("usage-limit overload", {"usage_limit"}, "overload"),
    ],
)
def test_option_as_people_type_it(value, reasons, wrong):
    found, problem = parse_option(value)

    assert found == reasons
    assert (problem and problem.split()[1]) == wrong


@pytest.mark.parametrize(
    ("given", "now", "is_planned"),
    [
        ({}, 101, True),
        ({"reason": "rate_limit"}, 101, False),
        ({"reason": "usage_limit"}, 101, False),
        ({"reason": "usage_limit", "resets_at": 9000}, 5000, True),
        ({"reason": "usage_limit", "resets_at": 9000}, 90000, False),
        ({}, 5000, False),
        ({"entries": [*FAILED, CANCEL]}, 121, False),
        ({"entries": [*FAILED, CANCEL, *WOKEN]}, 152, False),
        ({"entries": [*FAILED, OwnWait(120, is_on=False)]}, 121, True),
        ({"entries": [*FAILED, CANCEL, Prompt("more", 150), *WOKEN]}, 152, True),
    ],
)
def test_which_failures_get_a_retry(given, now, is_planned):
    assert (by_option(standing(**given), ON, now) is not None) == is_planned


@pytest.mark.parametrize("status", list(MessageStatus))
def test_one_failure_gets_one_retry_whatever_becomes_of_it(status):
    assert by_option(standing(last=planned(status)), ON, 130) is None


def test_cancel_holds_until_the_next_prompt_though_a_notice_wakes_the_agent():
    cancelled = planned(MessageStatus.CANCELLED)
    prompted = [*FAILED, Prompt("more", 150), *WOKEN]

    assert by_option(standing([*FAILED, *WOKEN], last=cancelled), ON, 152) is None
    assert by_option(standing(prompted, last=cancelled), ON, 152).attempt == 1


def test_only_the_failure_of_its_own_turn_counts_as_another_try():
    sent = planned(MessageStatus.DELIVERED)
    failed_too = replace(sent, retry=replace(sent.retry, own_turn="151"))
    completed = replace(sent, retry=replace(sent.retry, own_turn="140"))
    entries = [*FAILED, Prompt("continue", 150), *WOKEN]

    again, anew = (by_option(standing(entries, last=m), ON, 152) for m in (failed_too, completed))

    assert (again.attempt, again.not_before, again.releases_from) == (2, 181, 150)
    assert (anew.attempt, anew.not_before, anew.releases_from) == (1, 161, 150)


@pytest.mark.parametrize(
    ("given", "why"),
    [
        ({}, None),
        ({"state": State.BLOCKED}, None),
        ({"state": State.RUNNING}, None),
        ({"state": State.RUNNING, "entries": [*FAILED, Began(150)]}, "went_on"),
        ({"entries": [*FAILED, *WOKEN]}, "went_on"),
        ({"state": State.IDLE}, "went_on"),
        ({"entries": [*FAILED, CANCEL]}, "wait_cancelled"),
    ],
)
def test_what_calls_a_retry_off(given, why):
    assert why_called_off(planned(), standing(**given), ON) == why
