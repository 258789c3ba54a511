"""What goes away between two steps is an ordinary failure, never an exception of another kind."""

import os
from pathlib import Path

import pytest

from tmux_agents.agents import config
from tmux_agents.core.errors import Failure
from tmux_agents.host.tmux import Tmux


def test_tmux_that_ends_without_a_word_has_not_answered(tmp_path, monkeypatch):
    (tmp_path / "tmux").write_text("#!/bin/sh\n")
    (tmp_path / "tmux").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))

    with pytest.raises(Failure) as caught:
        Tmux(str(tmp_path / "socket")).run("new-window", "-P")

    assert caught.value.code == "no_server"


def test_editors_file_may_go_while_the_config_is_looked_over(tmp_path, monkeypatch):
    def stat_once(path, **options):
        found = os.stat(path, **options)
        if path.name == "4913":
            path.unlink()
        return found

    (tmp_path / "4913").touch()
    monkeypatch.setattr(config, "config_folder", lambda: str(tmp_path))
    monkeypatch.setattr(Path, "stat", stat_once)

    assert config.config_stamp() != config.config_stamp() == frozenset()
