"""`record` beside a real agent, on an attached client."""

from pathlib import Path

import pytest

from harness import wait_for
from harness.recording import Recording

STEPS = "fresh,one-line,working,after-turn,permission,interrupted,menu,failed,quit"
# This takes the end of any screen for an empty composer.
BROKEN = r"""
[screen]
composer = { match = '(?P<text>)\Z', shows_cursor = false, gap = 200 }
rule = [{ name = "always", state = "idle", region = "composer" }]
"""


@pytest.mark.parametrize("agent", ["claude", "codex-embedded"])
def test_the_shipped_profile_reads_a_recording_and_a_broken_one_does_not(lab, agent):
    kind = agent.partition("-")[0]
    lab.attach(120, 40)
    pane = lab.ready(agent)
    lab.tmux("select-window", "-t", pane)
    own = lab.tmux("split-window", "-hP", "-F", "#{pane_id}", "-l", 50, "-t", pane)
    lab.wait_text(own, "$")
    layout = lab.format("#{window_layout}", pane)
    secret = "sk-ant-api03-" + "Zq7" * 30
    recording = Recording(lab, kind, "--only", STEPS, "--json", pane=own)

    def take(step, next_step):
        recording.answer(f"] {step}:")
        recording.wait_prompt(next_step)

    recording.answer("Which version")
    take("fresh", "one-line")
    lab.tmux.paste(pane, f"SAY ann@example.org has {secret} in {lab.home}")
    lab.wait_text(pane, "ann@example.org")
    take("one-line", "working")
    lab.keys(pane, "Enter")
    lab.wait_state(pane, "complete")
    with lab.model.holding():
        lab.prompt(pane, "SLOW 1")
        lab.wait_state(pane, "running")
        lab.wait_text(pane, "esc to interrupt")
        take("working", "after-turn")
    lab.wait_state(pane, "complete")
    wait_for(lambda: "esc to interrupt" not in lab.screen(pane))
    take("after-turn", "permission")
    lab.prompt(pane, "RUN touch x")
    lab.wait_state(pane, "blocked")
    wait_for(lambda: (lab.json("dialog", pane)["dialog"] or {}).get("options"))
    take("permission", "interrupted")
    lab.keys(pane, "Escape")
    lab.wait_state(pane, "idle")
    lab.wait_text(pane, "nterrupted")
    take("interrupted", "menu")
    lab.prompt(pane, "/model")
    lab.wait_state(pane, "blocked")
    take("menu", "failed")
    lab.keys(pane, "Escape")
    wait_for(lambda: lab.agent(pane)["state"] != "blocked")
    lab.prompt(pane, "FAIL 400")
    lab.wait_state(pane, "error")
    lab.wait_text(pane, "scripted")
    take("failed", "quit")
    lab.cli("stop", pane)
    wait_for(lambda: lab.screen(pane).rstrip().endswith("$"))
    take("quit", "last step")
    recording.answer("last step")

    verdict = recording.json()
    assert [each for each in verdict["screens"] if not each["ok"]] == []
    assert [each["step"] for each in verdict["screens"]] == STEPS.split(",")
    assert (recording.status(), verdict["process"]["recognised"]) == (0, True)
    assert verdict["warnings"] == []
    assert lab.format("#{window_layout}", pane) == layout
    saved = "".join(f.read_text() for f in Path(verdict["folder"]).rglob("*") if f.is_file())
    assert "xxx@xxxxxxx.xxx" in saved
    assert [word for word in ("Zq7", "ann@", str(lab.home)) if word in saved] == []

    lab.add_profile(kind, BROKEN)
    again = lab.json("record", kind, "--check", check=False)
    assert {"one-line", "permission"} <= {e["step"] for e in again["screens"] if e["dangerous"]}
