"""Damaged screens, read with every profile."""

import functools
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness import ROOT
from harness.damage import PIECES, TEXTS, damaged_text, times
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.screens.classify import classify, last_reply
from tmux_agents.core.screens.reading import View
from tmux_agents.core.screens.remote import read_remote
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.states import Composer, State
from tmux_agents.core.text import one_line, shorten, width
from tmux_agents.ui.monitor.colored_screen import screen_lines

PROFILES = load_profiles(Path("/nonexistent"))[0]
CURSORS = st.none() | st.tuples(st.integers(0, 130), st.integers(0, 45))
CODES = st.sampled_from(["0", "1", "2", "5", "7", "38", "48", "4:3", "255", "256", "99999", ":"])
COLOURS = st.lists(CODES).map(lambda codes: f"\x1b[{';'.join(codes)}m")
ESCAPES = st.lists(COLOURS | st.sampled_from(PIECES) | st.text(max_size=3)).map("".join)


@functools.cache
def screens(kind):
    """A profile with no recordings gets the others'."""
    folder = ROOT / "tests/recordings/screens"
    files = sorted(folder.glob(f"{kind}/**/*.ansi")) or sorted(folder.glob("**/*.ansi"))
    return [file.read_text() for file in files]


@pytest.mark.parametrize("kind", PROFILES)
@times(0.5)
@given(data=st.data(), title=TEXTS, cursor=CURSORS, visible=st.none() | st.booleans())
def test_any_screen_gives_a_reading_that_holds_together(kind, data, title, cursor, visible):
    rules = PROFILES[kind].screen
    view = View(data.draw(damaged_text(screens(kind), TEXTS | COLOURS)), title, cursor, visible)

    for reading in (classify(rules, view), read_remote(rules, view)):
        assert reading.state not in (State.COMPLETE, State.EXITED)
        if reading.ready:
            assert (reading.composer, reading.draft) == (Composer.EMPTY, "")
            assert reading.takes_keys
        if reading.takes_keys:
            assert reading.state is not State.BLOCKED
            assert 0 <= reading.composer_row <= view.screen.count("\n")
    assert last_reply(rules, view) != ""


@times(2)
@given(st.lists(ESCAPES, max_size=3).map("\n".join))
def test_every_character_of_a_screen_has_a_style(capture):
    screen = Screen(capture)
    assert len(screen.styles(0, len(screen.text))) == len(screen.text)


@times(2)
@given(ESCAPES, st.integers(1, 30))
def test_text_for_a_line_or_a_monitor_fits_and_moves_no_cursor(text, cells):
    line = shorten(one_line(text), cells)
    assert width(line) <= cells
    for shown in (line, *(each.plain for each in screen_lines(text))):
        assert not any(c < " " or "\x7f" <= c <= "\x9f" for c in shown)
