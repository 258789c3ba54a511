"""How a key from an agent's settings is sent."""

import pytest

from tmux_agents.core.keys import key_of


@pytest.mark.parametrize(
    ("name", "typed", "tmux_name"),
    [
        ("enter", "\r", "Enter"),
        ("Return", "\r", "Enter"),
        ("esc", "\x1b", "Escape"),
        ("meta+enter", "\x1b\r", "M-Enter"),
        ("Alt-Q", "\x1bq", "M-q"),
        ("ctrl+s", "\x13", "C-s"),
        ("f12", "\x1b[24~", "F12"),
        ("shift+enter", "\x1b[13;2u", None),
        ("ctrl+j", "\x1b[106;5u", None),
        ("ctrl--", "\x1b[45;5u", None),
        ("cmd+shift+enter", "\x1b[13;10u", None),
    ],
)
def test_key_is_sent_as_a_terminal_would_send_it(name, typed, tmux_name):
    assert (key_of(name).typed, key_of(name).tmux_name) == (typed, tmux_name)


@pytest.mark.parametrize(
    "name", ["y", "shift+y", "space", "", "ctrl+", "hyper+x", "ctrl+x enter", "ctrl+f5", "f99"]
)
def test_text_chords_and_unknown_keys_are_never_sent(name):
    assert (key_of(name).typed, key_of(name).tmux_name) == (None, None)


def test_spellings_of_one_key_are_equal():
    assert key_of("Option+Control+Return") == key_of("ctrl-alt-enter") != key_of("alt-enter")
