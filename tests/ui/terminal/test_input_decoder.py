"""What a terminal sends, as keys, pastes and mouse events."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tmux_agents.ui.terminal.input_decoder import Click, InputDecoder, Key, Paste, Wheel


def decoded(*reads):
    decoder = InputDecoder()
    return [event for data in reads for event in decoder.feed(data)] + decoder.flush()


@pytest.mark.parametrize(
    ("data", "names"),
    [
        ("y é深".encode(), "y Space é 深"),
        (b"\r\n\t\x7f\x03\x1d\x00", "Enter C-j Tab BSpace C-c C-] C-Space"),
        (b"\x1b[A\x1bOB\x1b[Z\x1b[5~\x1b[24~\x1b[1;5D", "Up Down BTab PPage F12 C-Left"),
        (b"\x1by\x1b\r\x1b\x1b[A\x1b", "M-y M-Enter Escape Up Escape"),
        (b"\x1b[13;2u\x1b[27;2;13~", "S-Enter S-Enter"),
    ],
)
def test_keys_have_tmuxs_names(data, names):
    assert decoded(data) == [Key(name) for name in names.split()]


def test_only_the_left_buttons_press_and_the_wheel_are_mouse_events():
    data = b"\x1b[<0;3;2M\x1b[<0;3;2m\x1b[<2;3;2M\x1b[<32;4;2M\x1b[<64;1;7M\x1b[<65;1;7M"

    assert [(type(event), *event) for event in decoded(data)] == [
        (Click, 2, 1),
        (Wheel, 6, -1),
        (Wheel, 6, 1),
    ]


@pytest.mark.parametrize("data", [b"\x1b[M y1", b"\x1b[?1;2y", b"\x1b[99;1~", b"\x1b[12"])
def test_no_part_of_an_unknown_sequence_becomes_a_key(data):
    assert decoded(data) == []


def test_paste_is_one_event_wherever_the_reads_divide_it():
    data = "\x1b[200~yes\r深\x1b[A\x1b[201~q".encode()

    for at in range(len(data)):
        paste, key = decoded(data[:at], data[at:])
        assert (type(paste), paste.text, key) == (Paste, "yes\r深\x1b[A", Key("q"))


@given(
    st.lists(
        st.sampled_from([b"\x1b", b"[", b"<", b";", b"27", b"9" * 9, b"u", b"~", b"M", b"\xff"])
    )
)
def test_reads_may_divide_any_input_anywhere(parts):
    assert decoded(*parts) == decoded(b"".join(parts))
