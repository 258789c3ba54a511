"""A profile of the user's, written while its agent runs."""

import shlex
import sys

import pytest

from harness import ROOT
from tmux_agents.agents import profiles


@pytest.mark.slow
def test_each_save_shows_in_the_next_answer(server):
    server.load()
    program = [sys.executable, "-m", "tmux_agents.ui.demo.demo_stand_in"]
    pane = server.window(shlex.join(["env", f"PYTHONPATH={ROOT / 'sidecar'}", *program]))
    server.wait_text(pane, "stand-in", 20)
    profile = server.home / ".config/tmux-agents/agents/mine.toml"
    profile.parent.mkdir(parents=True)
    good = (
        (ROOT / "conf/demo/stand-in.toml").read_text().replace("demo_", "tmux_agents.ui.demo.demo_")
    )

    profile.write_text(good.replace("Working", "("))
    assert "mine.toml:" in server.json("explain", pane, check=False)["error"]
    profile.write_text(good)
    assert server.json("explain", pane)["agent"]["name"] == "mine-1"
    server.wait_state(pane, "idle", source="screen")
    assert server.option(pane, "@agent-source") == "screen"

    profile.write_text(good.replace("^─+\\n>", "(?s)(.|..)+\\1\\1\\1[0-9]{9}\\n>"))
    assert server.json("explain", pane)["evidence"]["reading"]["rule"] == "pattern-timeout"


def test_only_the_users_own_screen_rules_are_compiled_at_once(tmp_path, monkeypatch):
    compiled = []
    monkeypatch.setattr(profiles.screen_rules, "parse", compiled.append)
    (tmp_path / "pi.toml").write_text('label = "Mine"')

    profiles.load_profiles(tmp_path)

    assert len(compiled) == 1
