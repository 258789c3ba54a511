"""What makes a message wait, and what is taken out of its text."""

from dataclasses import replace

import pytest

from harness.readings import BUSY, READY, RUNNING
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.message import Message, checked
from tmux_agents.core.screens.reading import Composer, Reading
from tmux_agents.core.states import Source, State
from tmux_agents.features.messages.gate import Situation, hold

DRAFT = {"composer": Composer.DRAFT, "ready": False}
# In each, one thing alone stands between the message and the agent.
HOLDS = {
    "nothing": ({}, None),
    "nothing-in-a-turn": ({"verdict": RUNNING, "reading": BUSY}, None),
    "dialog-not-drawn-yet": ({"verdict": Verdict(State.BLOCKED, Source.FILE)}, "blocked"),
    "no-composer": ({"verdict": RUNNING, "reading": Reading()}, "unknown_screen"),
    "screen-lags": ({"reading": BUSY}, "busy"),
    "background": ({"in_foreground": False}, "unknown_screen"),
    "suspended": ({"verdict": Verdict(State.PAUSED, Source.PROCESS, "suspended")}, "paused"),
    "draft-in-a-turn": ({"verdict": RUNNING, "reading": replace(BUSY, **DRAFT)}, "draft"),
    "one-frame": ({"reading_since": 99.99}, "busy"),
    "deaf": ({"deaf": True}, "copy_mode"),
}


@pytest.mark.parametrize("case", HOLDS)
def test_message_is_held_by(case):
    changes, reason = HOLDS[case]
    at_rest = Situation(Verdict(State.IDLE, Source.SCREEN), READY, 0, True, False, None, True)
    message = Message("1", "id", "claude-1", "user", 0, now=True)

    found = hold(message, replace(at_rest, **changes), 100)

    assert (found and found.reason) == reason


def test_text_cannot_end_its_own_paste():
    assert checked("a\x1b[201~\rb\x03", command=False) == "a[201~\nb"
