"""When a key counts for what the board shows. All times here are made up."""

import math

import pytest

from tmux_agents.ui.board.key_guard import (
    IN_A_BURST,
    REPEATED,
    TOO_SOON,
    Care,
    KeyGuard,
    Press,
    Subject,
)

FIRST, NEXT = Subject("a", "dialog-1"), Subject("b", "dialog-2")


@pytest.fixture
def guard():
    guard = KeyGuard()
    guard.note_drawn(FIRST, 10)
    return guard


def judged(guard, at, subject=FIRST, key="y", care=Care.SETTLED):
    return guard.judge(Press(key, at, at), subject, care)


@pytest.mark.parametrize(("at", "refusal"), [(10.49, TOO_SOON), (10.5, None)])
def test_key_counts_from_half_a_second_after_the_drawing(guard, at, refusal):
    guard.note_drawn(FIRST, 10.4)

    assert guard.is_ready(FIRST, at) == (refusal is None)
    assert judged(guard, at) == refusal


@pytest.mark.parametrize(
    "other", [NEXT, Subject("a", "dialog-3"), Subject("a", "dialog-1", "help")]
)
def test_key_does_not_count_for_what_has_not_been_drawn_for_long(guard, other):
    assert judged(guard, 20, other) == TOO_SOON
    guard.note_drawn(other, 30)
    assert judged(guard, 30.1, other) == TOO_SOON
    assert judged(guard, 40, other) is None


@pytest.mark.parametrize("earliest", [-math.inf, 10.1])
def test_key_that_waited_to_be_read_is_as_old_as_it_may_be(guard, earliest):
    assert guard.judge(Press("y", earliest, 60), FIRST, Care.SETTLED) == TOO_SOON


@pytest.mark.parametrize("care", [Care.DRAWN, Care.SETTLED])
def test_key_among_others_does_not_count(guard, care):
    assert guard.judge(Press("y", 20, 20, alone=False), FIRST, care) == IN_A_BURST


@pytest.mark.parametrize("delay", [0.25, 0.5, 0.66])
def test_held_key_answers_only_the_first_dialog(guard, delay):
    assert judged(guard, 20) is None
    guard.note_drawn(NEXT, 20.05)

    repeats = {judged(guard, 20 + delay + n / 30, NEXT) for n in range(150)}

    assert repeats <= {TOO_SOON, REPEATED}
    assert judged(guard, 27, NEXT) is None


def test_key_that_was_pressed_too_soon_does_not_count_by_being_held(guard):
    assert judged(guard, 10.1) == TOO_SOON
    assert judged(guard, 10.76) == REPEATED


def test_key_may_be_pressed_again_and_again_in_one_dialog(guard):
    assert [judged(guard, 20 + n / 10, key="Down") for n in range(3)] == [None] * 3


def test_rest_of_a_sentence_is_ignored_like_its_start(guard):
    assert {judged(guard, 10.1 + n / 4, key=key) for n, key in enumerate("inyx1")} == {TOO_SOON}


def test_nothing_counts_after_another_program_had_the_screen(guard):
    guard.forget()
    guard.note_drawn(FIRST, 30)

    assert not guard.saw_agent(Press("y", 29, 31), "a")
    assert judged(guard, 30.1) == TOO_SOON


def test_click_does_not_count_for_a_button_that_has_just_moved_there(guard):
    guard.note_buttons(["1 at row 8", "q at row 23"], 10)
    guard.note_buttons(["2 at row 8", "q at row 23"], 20)

    assert guard.judge(Press("click", 20.1, 20.1), FIRST, Care.SETTLED, "2 at row 8") == TOO_SOON
    assert guard.judge(Press("click", 22, 22), FIRST, Care.SETTLED, "2 at row 8") is None


def test_typing_lasts_from_an_ignored_key_until_a_pause(guard):
    guard.note_character(Press("j", 19.9, 19.9))
    assert not guard.is_typing(20)

    guard.note_ignored(Press("N", 20, 20))
    for at in (20.4, 20.8, 21.2):
        guard.note_character(Press("l", at, at))

    assert (guard.is_typing(21.6), guard.is_ready(FIRST, 21.6)) == (True, False)
    assert (guard.is_typing(21.7), guard.is_ready(FIRST, 21.7)) == (False, True)


@pytest.mark.parametrize("care", list(Care))
def test_second_half_of_a_double_click_does_not_count_for_any_button(guard, care):
    guard.note_buttons(["send"], 20)

    assert guard.judge(Press("click", 20.2, 20.2), FIRST, care, "send") == TOO_SOON
    assert guard.judge(Press("click", 22, 22), FIRST, care, "send") is None
