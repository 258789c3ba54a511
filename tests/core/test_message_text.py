import pytest

from tmux_agents.core.message import Message, has_marker, to_type

FROM_A_PERSON = Message("1", "id", "claude-1", "user", 0)


@pytest.mark.parametrize("text", ["!ls", "  /clear", "\n!x", "\u200b!x", "EXIT", ":q", "a b.PNG"])
def test_what_would_be_a_command_gets_a_label(text):
    assert to_type(FROM_A_PERSON, text) == f"[from user] {text} "


@pytest.mark.parametrize("text", ["exit now", "a\n/b", "# title", "@file", "see\nthis.png"])
def test_other_text_only_gains_a_space(text):
    assert to_type(FROM_A_PERSON, text) == f"{text} "


@pytest.mark.parametrize(
    ("reply", "found"),
    [
        ("fine\nDONE", True),
        ("**DONE**", True),
        ("DONE: approved\nthanks", True),
        ("DONE.", True),
        ("I will say DONE", False),
        ("DONE when I have looked", False),
        ("DONE_NOT", False),
        ("DONE " + "x" * 40, False),
    ],
)
def test_marker_is_a_line_with_at_most_one_short_word_more(reply, found):
    assert has_marker(reply, "DONE") is found
