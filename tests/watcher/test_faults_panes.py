"""Panes that move or die while a message waits for them."""

import pytest

from harness import composer, wait_for
from harness.faults import FaultScenario, wait_badge

pytestmark = pytest.mark.every_tmux


@pytest.mark.slow
def test_message_follows_its_pane_and_never_reaches_what_replaces_its_agent(server):
    scenario = FaultScenario(server)
    pane, other = scenario.pane, scenario.witness
    server.tmux("new-session", "-d", "-s", "away", "-x", 120, "-y", 40)

    for move in (
        ("join-pane", "-d", "-s", pane, "-t", other),
        ("swap-pane", "-d", "-s", pane, "-t", "away:"),
        ("join-pane", "-d", "-s", other, "-t", pane),
        ("break-pane", "-d", "-s", pane, "-t", "main:7"),
        ("link-window", "-d", "-s", "main:7", "-t", "away:7"),
        ("unlink-window", "-t", "main:7"),
    ):
        server.tmux(*move)
        wait_for(lambda: server.format("#{@agent-window-pane}", pane) in (pane, other))
        scenario.check_kept()
        assert server.agent(pane)["window"] == server.format("#{window_id}", pane)
    assert server.agent(pane)["session"] == server.format("#{session_id}", "away:")
    wait_for(lambda: server.format("#{@agent-session-state}", "main:") == "")
    scenario.check_arrives_once()

    server.tmux("set-option", "-p", "-t", pane, "remain-on-exit", "on")
    for end, badge in (
        (("respawn-pane", "-k", "-t", pane, composer.COMMAND), "idle"),
        (("send-keys", "-t", pane, "C-c"), ""),
    ):
        scenario.hold("never")
        server.tmux(*end)
        wait_for(lambda: scenario.fate() == ("failed", "agent_exited"), explain=scenario.fate)
        wait_badge(server, pane, badge)
        assert "never" not in server.screen(pane)
    assert server.format("#{pane_dead}", pane) == "1"
