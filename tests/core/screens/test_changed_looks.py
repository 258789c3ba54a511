"""Screens of Claude Code and Codex that are not at their default settings."""

import pytest

from harness.readings import PROFILES
from tmux_agents.core.screens.classify import classify, last_reply
from tmux_agents.core.screens.reading import View

RULE = "─" * 60
SURVEY = "● How is Claude doing this session? (optional)\n  1: Bad   2: Fine   3: Good   0: Dismiss"
FAINT = "\x1b[2m{}\x1b[0m".format


def claude(above="", typed="", footer="⏸ manual mode on"):
    return View(f"{above}\n\n{RULE}\n❯ {typed}\n{RULE}\n  {footer}\n")


def codex(above, footer="GPT-6.3-Astra default · /work"):
    composer = f"{RULE}\n› {FAINT('Ask Codex to do anything')}\n{RULE}"
    return View(f"{FAINT('›')} Fix it\n\n{above}\n\n{composer}\n  {footer}\n")


def read(kind, view):
    return classify(PROFILES[kind].screen, view)


@pytest.mark.parametrize("hint", ["", f"\n{' ' * 40}◐ medium · /effort"])
def test_feedback_survey_hides_no_spinner(hint):
    reading = read("claude", claude(f"❯ Fix it\n\n· Booping… (1s)\n\n{SURVEY}{hint}"))
    assert (reading.state, reading.ready) == ("running", False)


def test_feedback_survey_is_neither_a_reply_nor_a_turn():
    turn = "❯ Fix it\n\n● Fixed.\n\n✻ Worked for 5s"
    surveyed = claude(f"{turn}\n\n{SURVEY}")
    assert read("claude", surveyed).last_turn == read("claude", claude(turn)).last_turn
    assert last_reply(PROFILES["claude"].screen, surveyed) == "Fixed."


@pytest.mark.parametrize(
    "row",
    [
        f"Working {FAINT('(1s • esc to interrupt)')}",
        f"  Working {FAINT('(1m 02s • esc to interrupt)')}",
        "Working (1s • esc to interrupt)",
        f"• Working {FAINT('(1s • f12 to interrupt)')}",
        f"• Working {FAINT('(0s)')}",
    ],
)
def test_codexs_status_row_needs_no_bullet_and_no_escape_key(row):
    reading = read("codex", codex(row))
    assert (reading.state, reading.ready) == ("running", False)


@pytest.mark.parametrize("style", [str, FAINT])
def test_status_row_in_a_reply_or_in_a_commands_output_is_no_turn(style):
    quoted = style("  Working (1s • esc to interrupt)")
    assert read("codex", codex(f"{FAINT('•')} It says:\n{quoted}")).ready


@pytest.mark.parametrize(
    ("typed", "footer", "composer"),
    [
        ("\x1b[7mr\x1b[0mun the tests", "⏸ manual mode on · ? for shortcuts", "empty"),
        ("\x1b[7mr\x1b[0mun the tests", "-- INSERT -- ⏸ plan mode on · ← for agents", "empty"),
        ("\x1b[7mr\x1b[0mun the tests", "⏸ manual mode on", "draft"),
        ("run the tests\x1b[7m \x1b[0m", "⏸ manual mode on · ? for shortcuts", "draft"),
    ],
)
def test_without_colours_the_footer_tells_a_suggestion_from_a_draft(typed, footer, composer):
    assert read("claude", claude(typed=typed, footer=footer)).composer == composer


def test_claudes_permissions_come_from_its_footer_and_never_from_a_reply():
    skipping = "⏵⏵ bypass permissions on (shift+tab to cycle)"
    assert read("claude", claude(footer=f"-- INSERT -- {skipping}")).permissions == "skip"
    assert read("claude", claude(f"● It says:\n  {skipping}")).permissions == "ask"


def test_codexs_last_choice_of_permissions_counts_until_the_next_prompt():
    full, safe = (f"• Permissions updated to {name}" for name in ("Full Access", "Read Only"))
    assert read("codex", codex(f"{safe}\n\n{full}")).permissions == "skip"
    assert read("codex", codex(f"{full}\n\n{safe}")).permissions == "ask"
    assert read("codex", codex(f"{full}\n\n› Go on\n\n• Done.")).permissions is None
