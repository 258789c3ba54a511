"""The profile in docs/adding-an-agent.md, on screens recorded from aider 0.86.2."""

import csv
import re

import pytest

from harness import ROOT
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.identify import invocation
from tmux_agents.core.screens.classify import classify, last_reply
from tmux_agents.core.screens.reading import View
from tmux_agents.core.screens.remote import read_remote

SCREENS = ROOT / "tests/recordings/aider"
VIEWS = {
    row["path"].removesuffix(".ansi"): View(
        (SCREENS / row["path"]).read_text(),
        cursor=tuple(map(int, row["cursor"].split(","))),
        cursor_visible=row["cursor_visible"] == "1",
    )
    for row in csv.DictReader((SCREENS / "index.tsv").read_text().splitlines(), delimiter="\t")
}


@pytest.fixture(scope="module")
def aider(tmp_path_factory):
    folder = tmp_path_factory.mktemp("agents")
    page = (ROOT / "docs/adding-an-agent.md").read_text()
    (folder / "aider.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    profiles, problems = load_profiles(folder)
    assert problems == []
    return profiles["aider"]


@pytest.mark.parametrize("name", VIEWS)
def test_screen_reads_as_it_is_labelled(aider, name):
    label, reading = name.partition("--")[0], classify(aider.screen, VIEWS[name])
    assert reading.ready == (label in ("idle", "error"))
    if label == "draft":
        assert reading.composer == "draft"
    else:
        assert reading.state == {"exited": "unknown"}.get(label, label)
    assert read_remote(aider.screen, VIEWS[name]) == reading


def test_draft_reply_and_endings(aider):
    assert classify(aider.screen, VIEWS["draft--pasted"]).draft == "one\ntwo\n\nSAY three"
    assert last_reply(aider.screen, VIEWS["idle--after-turn"]) == "three"
    assert classify(aider.screen, VIEWS["idle--interrupted"]).ending == "interrupted"


def test_submitted_line_is_no_draft_that_wants_another_enter(aider):
    assert classify(aider.screen, VIEWS["running--submitted"]).composer == "absent"


def test_process_is_found_unless_it_is_one_shot(aider):
    called = invocation(["/venv/bin/python3", "/venv/bin/aider", "--model", "m", "hello.py"])
    assert (called.is_of(aider.process), called.is_headless(aider.process)) == (True, False)
    assert invocation(["aider", "--message", "hi"]).is_headless(aider.process)
