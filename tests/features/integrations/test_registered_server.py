"""Whether an agent that was started by hand will get our tools from its own settings."""

import pytest

from tmux_agents.agents.profiles import load_profiles
from tmux_agents.features.integrations.catalog import INTEGRATIONS
from tmux_agents.features.integrations.install import install
from tmux_agents.features.integrations.install_status import has_server
from tmux_agents.features.integrations.install_targets import InstallTarget, integration_of
from tmux_agents.features.integrations.pieces import Part


@pytest.fixture
def profiles(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    return load_profiles(tmp_path / "none")[0]


@pytest.mark.parametrize("kind", INTEGRATIONS)
def test_server_counts_only_in_the_agents_own_home(profiles, tmp_path, kind):
    profile, own = profiles[kind], {"HOME": str(tmp_path / "own")}
    target = InstallTarget(kind, kind, integration_of(profile, own), present=True)

    install(target, frozenset({Part.HOOKS, Part.SKILL}))
    assert not has_server(profile, own)

    install(target, frozenset({Part.MCP}))
    assert has_server(profile, own)
    assert not has_server(profile, {"HOME": str(tmp_path / "other")})


def test_broken_settings_and_other_kinds_have_no_server(profiles, tmp_path):
    (tmp_path / ".claude.json").write_text('{"mcpServers": ')
    assert not has_server(profiles["claude"], {"HOME": str(tmp_path)})
    assert not has_server(profiles["nfx"], {"HOME": str(tmp_path)})
