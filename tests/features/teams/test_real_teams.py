"""A team of the real Claude Code and Codex, on an attached client."""

from harness import LAUNCHER, menu, wait_for
from harness.restoring import live, restore
from harness.resurrect import crash

TEAM = """
[teams.shop]
agents = ["api", "reviewer"]
layout = "even-horizontal"
[presets.api]
kind = "codex"
effort = "high"
prompt = "SAY from api"
[presets.reviewer]
kind = "claude"
prompt = "SAY from reviewer"
"""


def wait_answered(lab):
    for agent in live(lab).values():
        lab.wait_state(agent["pane"], "complete", timeout=60)


def test_team_starts_once_from_the_menu_and_is_completed_from_a_shell(lab):
    lab.configure(TEAM)
    lab.load()
    terminal = lab.attach(160, 40)

    menu.open_menu(terminal)
    terminal.keys({label: key for key, label in menu.entries(terminal)}["Team shop"])

    terminal.wait_text("[shop]", 90)
    wait_answered(lab)
    assert sorted(lab.prompts()) == ["SAY from api", "SAY from reviewer"]
    first = live(lab)
    assert menu.shown_pane(lab, terminal) == first["api"]["pane"]
    assert first["api"]["window"] == first["reviewer"]["window"]
    assert [each["status"] for each in lab.json("up", "shop")["results"]] == ["running"] * 2

    lab.cli("stop", "reviewer")
    lab.tmux("switch-client", "-c", terminal.name, "-t", "main")
    terminal.text(f"{LAUNCHER} up shop")
    terminal.keys("Enter")

    wait_for(lambda: menu.shown_pane(lab, terminal) == first["api"]["pane"], 90, terminal.screen)
    wait_answered(lab)
    assert live(lab)["api"]["id"] == first["api"]["id"]
    assert sorted(lab.prompts()) == ["SAY from api", *["SAY from reviewer"] * 2]


def test_restored_team_is_not_started_again(lab):
    lab.configure(TEAM)
    lab.cli("up", "shop")
    wait_answered(lab)
    crash(lab)

    assert restore(lab) == {"api": "restored", "reviewer": "restored"}

    assert [each["status"] for each in lab.json("up", "shop")["results"]] == ["running"] * 2
    assert sorted(lab.tmux("list-panes", "-aF", "#S").split()) == ["main", "shop", "shop"]
    assert len(lab.prompts()) == 2
