from dataclasses import replace

import pytest

from tmux_agents.core.decide import decide
from tmux_agents.core.evidence import Evidence, Report, Status, Turn
from tmux_agents.core.screens.reading import Reading
from tmux_agents.core.states import Ending, Source, State

NOW = 1000.0
IDLE = Reading(State.IDLE, rule="composer", ready=True)
ANSWERED = Reading(State.IDLE, rule="composer", ending=Ending.FINISHED, last_turn="a")
BUSY = Reading(State.RUNNING, rule="spinner", source=Source.TITLE)
DIALOG = Reading(State.BLOCKED, "permission", rule="permission")


def after(*steps):
    """The verdict after each step's evidence in turn, ten seconds apart and the last at NOW."""
    verdict = None
    for index, step in enumerate(steps, 1 - len(steps)):
        verdict = decide(Evidence(**{"started": 0.0, **step}), verdict, NOW + 10 * index)
    return verdict


def test_turn_that_was_not_seen_to_run_counts_once_the_screen_stands_still():
    fresh = {"reading": ANSWERED, "changed_at": NOW - 0.1}
    assert after({"reading": IDLE}, fresh).state is State.IDLE
    assert after({"reading": IDLE}, {**fresh, "changed_at": NOW - 1}).state is State.COMPLETE
    assert after({"reading": replace(BUSY, last_turn="a")}, fresh).state is State.COMPLETE


def test_old_failure_that_is_drawn_before_the_status_file_is_written_is_no_error():
    failed = Reading(State.ERROR, rule="composer", ending=Ending.FAILED, last_turn="a")
    drawn = Evidence(started=NOW - 3, reading=failed, reading_since=NOW - 0.5)

    early = decide(drawn, None, NOW)

    assert (early.state, early.recheck) == (State.STARTING, 1.5)
    with_status = replace(drawn, status=Status(State.IDLE, NOW))
    assert decide(with_status, early, NOW + 0.1).state is State.IDLE
    assert decide(drawn, early, NOW + 1.5).state is State.ERROR


def test_turn_that_ends_during_a_wait_stays_open_until_the_agent_has_had_time_to_go_on():
    busy = {"status": Status(State.RUNNING, 900)}
    ended = {"status": Status(State.IDLE, 985), "turn": Turn(985, Ending.FINISHED)}
    waiting = {**ended, "waiting": True}

    held = after(busy, waiting)
    assert (held.state, held.reason, held.turn, held.recheck) == ("running", "waiting", "", None)
    waking = after(busy, waiting, {**ended, "waited_at": NOW - 1})
    assert (waking.state, waking.recheck) == (State.RUNNING, 2)
    assert after(busy, waiting, {**ended, "waited_at": NOW - 4}).state is State.COMPLETE
    went_on = {**ended, "turn": Turn(NOW - 0.5, Ending.FINISHED), "waited_at": NOW - 1}
    assert after(busy, waiting, went_on).state is State.COMPLETE


def test_wait_reopens_no_finished_turn_and_hides_no_failure():
    ended = {"status": Status(State.IDLE, 985), "turn": Turn(985, Ending.FINISHED)}
    assert after(ended, {**ended, "waiting": True}).state is State.COMPLETE
    assert after({**ended, "turn": Turn(985, Ending.FAILED), "waiting": True}).state is State.ERROR


def test_dialog_beats_a_status_file_and_suspension_beats_both():
    both = {"reading": DIALOG, "status": Status(State.RUNNING, 990)}
    assert after(both).state is State.BLOCKED
    assert after({**both, "suspended": True}).reason == "suspended"


@pytest.mark.parametrize(
    ("ending", "state"),
    [
        (Ending.FINISHED, State.COMPLETE),
        (Ending.FAILED, State.ERROR),
        (Ending.INTERRUPTED, State.IDLE),
        (None, State.IDLE),
    ],
)
def test_record_says_what_an_idle_status_means(ending, state):
    assert after({"status": Status(State.IDLE, 995), "turn": Turn(990, ending)}).state is state


def test_badge_waits_for_a_record_that_lags_behind_the_status():
    running = {"status": Status(State.RUNNING, 985), "turn": Turn(985)}
    verdict = after(running, {**running, "status": Status(State.IDLE, NOW - 0.05)})
    assert verdict.state is State.RUNNING
    assert verdict.recheck


def test_open_record_counts_until_the_screen_has_settled():
    streaming = {"reading": IDLE, "turn": Turn(980), "changed_at": NOW - 0.5}
    assert after({"reading": BUSY}, streaming).state is State.RUNNING
    assert after({"reading": BUSY}, {**streaming, "changed_at": 990}).state is State.IDLE


def test_turn_without_a_reply_failed_only_if_the_screen_agrees():
    turn = Turn(990, Ending.FINISHED, doubtful=True)
    failed = Reading(State.ERROR, rule="error", ending=Ending.FAILED)
    assert after({"reading": failed, "turn": turn}).state is State.ERROR
    assert after({"reading": ANSWERED, "turn": turn}).state is State.COMPLETE


def test_screen_alone_gives_complete_only_for_a_turn_that_was_seen_to_happen():
    assert after({"reading": ANSWERED}).state is State.IDLE
    assert after({"reading": IDLE}, {"reading": ANSWERED}).state is State.COMPLETE
    assert after({"reading": BUSY}, {"reading": ANSWERED}).state is State.COMPLETE


def test_dialog_after_a_turn_does_not_make_it_a_new_turn():
    steps = [{"reading": BUSY}, {"reading": ANSWERED}]
    assert after(*steps, {"reading": DIALOG}, {"reading": ANSWERED}).turn == "screen:980.000"


def test_unreadable_screen_is_starting_then_unknown_but_a_redraw_is_neither():
    odd = {"reading": Reading()}
    assert after({**odd, "started": NOW - 1}).state is State.STARTING
    assert after({**odd, "started": NOW - 21}).state is State.UNKNOWN
    assert after({"reading": BUSY}, {**odd, "reading_since": NOW}).state is State.RUNNING
    assert after({"reading": BUSY}, {**odd, "reading_since": 995}).state is State.UNKNOWN


def test_agent_that_has_drawn_nothing_yet_has_two_minutes_to_start():
    blank = {"reading": Reading(blank=True), "started": NOW - 90}
    assert (after(blank).state, after(blank).recheck) == (State.STARTING, 30)
    assert after({**blank, "started": NOW - 121}).state is State.UNKNOWN
    assert after({**blank, "reading": IDLE}, blank).state is State.UNKNOWN

    drawn = {**blank, "reading": Reading()}
    assert after(blank, {**drawn, "reading_since": NOW}).state is State.STARTING
    assert after(blank, {**drawn, "reading_since": NOW - 2}).state is State.UNKNOWN


def test_spinning_title_at_start_up_is_no_turn():
    assert after({"reading": BUSY, "started": NOW - 1}).state is State.STARTING


def test_spinning_title_over_a_resumed_conversation_is_no_turn():
    resumed = {"recorded": True, "resumed": True}
    ready = {**resumed, "reading": ANSWERED}
    spinning = {**resumed, "reading": replace(BUSY, last_turn="a")}
    assert after(spinning).state is State.STARTING
    assert after(ready, spinning).state is State.STARTING
    assert after(spinning, ready).state is State.IDLE
    assert after(ready, {**resumed, "reading": replace(BUSY, last_turn="b")}).state is State.RUNNING


def test_prompt_that_is_drawn_before_the_spinner_is_no_finished_turn():
    asked = {"reading": Reading(State.IDLE, rule="composer", last_turn="b"), "changed_at": NOW}
    assert after({"reading": IDLE}, asked).state is State.RUNNING
    assert after({"reading": IDLE}, {**asked, "changed_at": 995}).state is State.IDLE


def test_one_ready_frame_does_not_end_the_start_up():
    frame = {"reading": IDLE, "started": NOW - 1}
    assert after({**frame, "reading_since": NOW}).state is State.STARTING
    assert after({**frame, "reading_since": NOW - 0.5}).state is State.IDLE


def test_resize_makes_no_new_turn():
    steps = [{"reading": BUSY}, {"reading": ANSWERED}]
    rewrapped = {"reading": replace(ANSWERED, last_turn="b"), "resized_at": NOW - 10}
    assert after(*steps, rewrapped, rewrapped).turn == "screen:980.000"


def test_turn_from_before_the_conversation_was_cleared_is_no_news():
    finished = {"reading": ANSWERED, "turn": Turn(900, Ending.FINISHED), "recorded": True}
    assert after(finished, {"reading": IDLE}, {**finished, "reading": IDLE}).state is State.IDLE


def test_report_counts_until_the_screen_says_something_newer():
    reported = {"reading": IDLE, "report": Report(State.RUNNING, 990)}
    assert after({**reported, "reading_since": 900}).state is State.RUNNING
    assert after({**reported, "reading_since": 995}).state is State.IDLE


def test_timer_starts_with_the_state_and_a_second_fast_turn_restarts_it():
    assert after({"reading": IDLE}, {"reading": BUSY}, {"reading": BUSY}).since == NOW - 10
    one, two = ({"reading": IDLE, "turn": Turn(at, Ending.FINISHED)} for at in (900, 999))
    assert after(one, one).since == 900
    assert after(one, two).since == NOW


@pytest.mark.parametrize("recorded", [True, False])
def test_prompt_between_the_agents_queue_and_its_turn_still_counts_as_running(recorded):
    queued = {"reading": Reading(State.RUNNING, rule="queued")}
    gap = {"reading": IDLE, "recorded": recorded, "reading_since": NOW - 1}
    assert after({"reading": IDLE}, queued, gap).state is State.RUNNING
    assert after({"reading": IDLE}, queued, {**gap, "reading_since": NOW - 3}).state is State.IDLE
    assert after({"reading": IDLE}, {"reading": BUSY}, gap).state is State.IDLE


def test_screen_says_how_a_turn_ended_once_the_record_is_lost():
    running = {"reading": BUSY, "status": Status(State.RUNNING, 985), "record_lost": True}
    idle = {**running, "status": Status(State.IDLE, 995, prompted_at=985)}
    failed = Reading(State.ERROR, rule="error", ending=Ending.FAILED)
    assert after(running, {**idle, "reading": ANSWERED}).state is State.COMPLETE
    assert after(running, {**idle, "reading": failed}).state is State.ERROR


def test_unrecorded_turn_that_looks_like_the_last_one_is_announced_once():
    def lost(prompted_at):
        status = Status(State.IDLE, prompted_at + 1, prompted_at=prompted_at)
        return {"reading": ANSWERED, "status": status, "record_lost": True}

    assert after({"reading": BUSY}, lost(975), lost(985), lost(985)).turn == "screen:990.000"


def test_turn_does_not_end_on_the_screens_word_while_its_record_is_awaited():
    verdict = after({"reading": BUSY}, {"reading": ANSWERED, "record_awaited": True})
    assert (verdict.state, verdict.turn) == (State.RUNNING, "")
    assert verdict.recheck
    dialog = {"reading": DIALOG, "record_awaited": True}
    assert after({"reading": BUSY}, dialog).state is State.BLOCKED
