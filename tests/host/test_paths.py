from tmux_agents.host.paths import ServerPaths


def test_runtime_folder_is_never_the_state_folder(monkeypatch):
    """`unload` deletes the one, and the sidecar takes a lock in each."""
    monkeypatch.setenv("XDG_RUNTIME_DIR", "/tmp")
    monkeypatch.setenv("XDG_STATE_HOME", "/tmp")

    paths = ServerPaths("socket")

    assert paths.runtime != paths.state
