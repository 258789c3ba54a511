"""Screens that are easy to misread."""

import textwrap

import pytest

from harness import RECORDINGS
from harness.readings import PROFILES
from tmux_agents.core.screens.classify import classify
from tmux_agents.core.screens.reading import View
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.states import State


@pytest.mark.parametrize(
    ("kind", "name", "hint"),
    [("claude", "trust-folder", "esc to cancel"), ("codex", "question", "enter to submit")],
)
def test_dialog_is_read_however_its_hints_wrap(kind, name, hint):
    file = max(RECORDINGS.glob(f"screens/{kind}/*/blocked--{name}--120x40.ansi"))
    text = Screen(file.read_text("utf-8")).text
    # Without a selected row, only the hints tell of the dialog.
    head, _, hints = text.replace("❯", " ").replace("›", " ").rpartition("\n")
    assert hint in hints

    for width in (24, 30, 40, 48, 60):
        rows = textwrap.fill(hints.strip(), width, initial_indent=" ", subsequent_indent=" ")
        assert classify(PROFILES[kind].screen, View(f"{head}\n{rows}")).state is State.BLOCKED, rows


def test_cursor_drawn_on_a_suggestions_first_letter_is_no_draft():
    rule = "─" * 40
    screen = f"{rule}\n❯ \x1b[7mr\x1b[0;2mun the tests\x1b[0m\n{rule}\n"
    assert classify(PROFILES["claude"].screen, View(screen)).ready
    assert not classify(PROFILES["claude"].screen, View(screen.replace("0;2m", "0m"))).ready
