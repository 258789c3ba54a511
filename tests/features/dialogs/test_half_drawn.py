"""An answer's text goes in although a slow agent is caught between two frames."""

import asyncio
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest

from harness.stand_in import RECORDINGS
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.errors import Failure
from tmux_agents.core.screens.dialog_reading import read_dialog
from tmux_agents.core.screens.reading import View
from tmux_agents.core.showing import Sighting, follow
from tmux_agents.features.dialogs import answering

RULES = load_profiles(Path("/nowhere"))[0]["gemini"].screen
SCREEN = (RECORDINGS / "gemini/0.72.0/blocked--question--80x24.ansi").read_text()
ASKING = Sighting("question", read_dialog(RULES, "question", View(SCREEN, "", (0, 23), False), 80))
CURSOR_ONLY = replace(ASKING, reading=replace(ASKING.reading, typing=True))
OPEN = replace(
    ASKING, reading=replace(CURSOR_ONLY.reading, menu=replace(ASKING.reading.menu, selected=3))
)
OTHER = Sighting("dialog", replace(ASKING.reading, menu=None))


class SlowAgent:
    """Stands for the agent, its watcher and its keyboard. After a key, each look is a new frame."""

    name, gone, profile, dialog = "gemini-1", False, None, None

    def __init__(self, *frames):
        self.frames, self.got = list(frames), []
        self.dialog_history = SimpleNamespace(showing=follow(None, ASKING, 0, "first"))
        self.capture = SimpleNamespace(view=View(SCREEN))

    async def send(self, given, check):
        check()
        self.got.append(given.key or given.typed or given.pasted)

    async def look(self, _):
        self.capture.view = View(SCREEN + " ".join(self.got))
        if self.frames:
            self.dialog_history.showing = follow(None, self.frames.pop(0), 0, "later")

    async def changed(self, seconds):
        await asyncio.sleep(0.01)

    def answer(self, monkeypatch):
        monkeypatch.setattr(answering, "PersonsKeys", lambda *_: self)
        giving = answering.Answering(self, self, self.dialog_history.showing, None)
        asyncio.run(giving.give(ASKING.reading.options[2], "teal"))


@pytest.mark.parametrize("between", [CURSOR_ONLY, OTHER])
def test_text_is_given_once_the_field_is_drawn_whole(monkeypatch, between):
    agent = SlowAgent(between, OPEN)

    agent.answer(monkeypatch)

    assert agent.got == ["3", "teal", "Enter"]


def test_other_dialog_that_stays_gets_no_text(monkeypatch):
    agent = SlowAgent(OTHER)

    with pytest.raises(Failure, match="dialog has changed"):
        agent.answer(monkeypatch)

    assert agent.got == ["3"]
