"""The pure rules, given times from before the clock was set back by an hour."""

from dataclasses import replace

import pytest

from tmux_agents.core.decide import decide
from tmux_agents.core.evidence import Evidence, Status, Turn, Verdict
from tmux_agents.core.message import Message
from tmux_agents.core.screens.reading import Reading
from tmux_agents.core.states import Composer, Ending, Source, State
from tmux_agents.features.messages.gate import Situation, hold

NOW = 10_000.0
AHEAD = NOW + 3600
READY = Reading(State.IDLE, rule="composer", ready=True, takes_keys=True, composer=Composer.EMPTY)
IDLE = Verdict(State.IDLE, Source.SCREEN, since=1.0)


@pytest.mark.parametrize(
    ("created", "typed_at", "interrupted_at", "reason"),
    [
        (1.0, NOW, None, "typing"),
        (1.0, AHEAD, None, None),
        (1.0, None, AHEAD, None),
        (AHEAD, None, NOW - 1, "interrupted"),
    ],
)
def test_message_waits_for_no_time_that_lies_ahead(created, typed_at, interrupted_at, reason):
    verdict = replace(IDLE, interrupted_at=interrupted_at)
    situation = Situation(verdict, READY, 1.0, True, False, typed_at)

    found = hold(Message("m", "a", "a", "user", created), situation, NOW)

    assert (found and found.reason) == reason


def test_still_screen_overrules_an_open_turn_that_lies_ahead():
    evidence = Evidence(1.0, reading=READY, changed_at=NOW - 10, turn=Turn(AHEAD))
    assert decide(evidence, replace(IDLE, state=State.RUNNING), NOW).state is State.IDLE


def test_clearing_that_lies_ahead_hides_no_later_turn():
    cleared = decide(Evidence(1.0, reading=READY), replace(IDLE, cleared_at=AHEAD), NOW)
    evidence = Evidence(1.0, reading=READY, turn=Turn(NOW + 5, Ending.FINISHED))
    assert decide(evidence, cleared, NOW + 10).state is State.COMPLETE


def test_no_timer_starts_in_the_future():
    evidence = Evidence(1.0, reading=READY, status=Status(State.RUNNING, AHEAD))
    assert decide(evidence, None, NOW).since == NOW
