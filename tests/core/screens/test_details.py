"""The text of an error, and the attempt of a retry, as recorded screens show them."""

import pytest

from harness.stand_in import RECORDINGS
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.screens.classify import classify
from tmux_agents.core.screens.reading import View
from tmux_agents.core.text import error_line

PROFILES, _ = load_profiles(RECORDINGS / "nowhere")


def detail_of(path):
    rules = PROFILES[path.parent.parent.name].screen
    return classify(rules, View(path.read_text())).detail


@pytest.mark.parametrize(
    ("pattern", "expected"),
    [
        ("claude/*/running--api-retry--*", "retrying 4/10"),
        ("codex/*/running--reconnecting--*", "retrying 5/8"),
        ("gemini/*/running--retrying--*", "retrying"),
        ("opencode/*/running--retrying--*", "retrying 2"),
        ("pi/0.73.1/running--retrying--*", "retrying 1/3"),
        ("pi/1.10.0/running--retrying--*", "retrying 2/3"),
        ("codex/*/error--http-400--120*", "scripted failure"),
    ],
)
def test_detail_is_read_from_the_screen(pattern, expected):
    assert {detail_of(path) for path in RECORDINGS.glob(pattern)} == {expected}


def test_ordinary_turn_has_no_detail():
    paths = [p for p in RECORDINGS.glob("*/*/running--*") if p.parent.parent.name in PROFILES]
    retrying = {path.name.split("--")[1] for path in paths if detail_of(path)}

    assert retrying == {"api-retry", "reconnecting", "retrying"}


@pytest.mark.parametrize(
    ("said", "expected"),
    [
        (
            'API Error: 400 {"error": {"type": "x", "message": "too long"}}',
            "API Error: 400 too long",
        ),
        ('[API Error: {"error":{"message":"{\\"message\\": \\"no\\"}"}}]', "API Error: no"),
        ("bad key sk-0123456789abcdefgh\n\x1b[2Jagain", "bad key *** again"),
        ("", None),
    ],
)
def test_error_is_one_line_without_json_or_credentials(said, expected):
    assert error_line(said) == expected
