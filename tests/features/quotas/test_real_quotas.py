"""The quotas that the real agents record."""

import json
import time

import pytest

from harness import wait_for
from harness.lab import CODEXES
from harness.quota_records import WEEK


@pytest.fixture
def told(lab):
    """Gives the notifications so far: a quota's share, or else the event's name."""
    file = lab.home / "told"
    file.touch()
    lab.tmux("set-option", "-g", "@agents-notify-command", f"cat >>{file}")
    lab.tmux("set-option", "-g", "@agents-notify-on", "quota error")
    lab.tmux("set-option", "-g", "status-right", "#{agents_quota}|")
    lab.tmux("set-option", "-g", "status-right-length", "80")

    def read():
        lines = map(json.loads, file.read_text().split("\n")[:-1])
        events = [event for line in lines for event in line["events"]]
        return [e["quota"]["used_percent"] if "quota" in e else e["event"] for e in events]

    return read


@pytest.mark.parametrize("agent", CODEXES)
def test_codex_share_shows_and_each_threshold_is_told_once(lab, told, agent):
    reset = int(time.time()) + 3600
    # With its usual model, Codex 0.144 offers a newer one when it resumes.
    pane, terminal = lab.ready(agent, "-m", "lab-model"), lab.attach(170)
    lab.model.share("codex", 12, reset + 86400, WEEK)

    def use(pane, percent):
        lab.model.share("codex", percent, reset + percent % 7)
        lab.cli("send", pane, f"SAY {percent}", "--wait")
        terminal.wait_text(f"codex 5h {percent}%")

    use(pane, 50)
    terminal.wait_text("codex 5h 50% week 12% |")
    use(pane, 81)
    wait_for(lambda: told() == [81], explain=told)
    stopped = lab.json("stop", pane)["agent"]
    lab.cli("sidecar", "restart")
    wait_for(lambda: "5h 81%" in lab.format("#{E:@agents-quota}"))
    pane = lab.json("resume", stopped["id"])["agent"]["pane"]
    use(pane, 85)
    use(pane, 96)
    wait_for(lambda: told() == [81, 96], explain=told)


def test_old_reading_that_an_interrupt_records_again_does_not_lower_the_share(lab):
    reset, panes = int(time.time()) + 3600, []
    for percent in (50, 70):
        panes.append(lab.ready("codex-0.144"))
        lab.model.share("codex", percent, reset)
        lab.cli("send", panes[-1], f"SAY {percent}", "--wait")

    lab.prompt(panes[0], "SAY late STALL 60")
    wait_for(lambda: len(lab.prompts()) == 3, 30, lab.screens)
    lab.wait_state(panes[0], "running")
    lab.keys(panes[0], "Escape")
    lab.wait_state(panes[0], "idle", source="file")

    assert lab.format("#{E:@agents-quota}") == "codex 5h 70% "


@pytest.mark.parametrize("agent", ["claude", *CODEXES])
def test_limit_shows_as_a_full_window_and_is_told_only_as_an_error(lab, told, agent):
    lab.subscribe()
    pane, terminal = lab.ready(agent), lab.attach(170)
    lab.model.share("claude", 90, int(time.time()) + 3600)
    lab.cli("send", pane, "SAY hi", "--wait")
    if agent == "claude":
        assert lab.format("#{E:@agents-quota}") == ""

    lab.prompt(pane, "LIMIT 600")

    terminal.wait_text(" 5h 100% until ", 30)
    # Codex 0.144 can cover its refusal with a menu of cheaper models, and is then blocked.
    if agent != "codex-0.144":
        assert wait_for(told, 30, lab.screens) == ["error"]
    assert "quota" not in terminal.status()
