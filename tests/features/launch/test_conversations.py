"""Finding the conversation to resume."""

from types import SimpleNamespace

import pytest

from harness.readings import PROFILES
from tmux_agents.agents.config_dirs import ConfigDir
from tmux_agents.core.errors import Failure
from tmux_agents.features.launch import conversations


def test_conversation_that_was_never_written_is_not_resumed(tmp_path):
    info = SimpleNamespace(id="id", name="claude-1", kind="claude", remote=None, cwd="/", since=0)
    info.conversation_id = "01a2accf-9cf7-70b1-bcc5-b75cabce8eab"
    config_dir = ConfigDir(PROFILES["claude"], str(tmp_path), chosen=False)

    with pytest.raises(Failure, match="not on disk"):
        conversations.find("claude-1", [config_dir], [SimpleNamespace(info=info)])
