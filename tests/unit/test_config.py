import pytest

from tmux_agents.agents.config import load_config
from tmux_agents.core.classify import classify
from tmux_agents.core.reading import View
from tmux_agents.core.states import State

RULE = '[[screen.rule]]\nname = "mine"\nstate = "running"\nregion = "screen"\nmatch = "BUSY"\n'


@pytest.fixture
def config(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))

    def load(name, data):
        path = tmp_path / "tmux-agents" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(data if isinstance(data, bytes) else data.encode())
        return load_config()

    return load


@pytest.mark.parametrize("name", ["agents/codex.toml", "agents/Codex.TOML"])
@pytest.mark.parametrize("text", [RULE, "\ufeff\r\n" + RULE.replace("\n", "\r\n")])
def test_users_rule_joins_the_built_in_ones_however_it_is_saved(config, name, text):
    loaded = config(name, text)
    assert loaded.problems == ()
    assert classify(loaded.profiles["codex"].screen, View("BUSY\n")).state is State.RUNNING
    assert len(loaded.profiles["codex"].screen.rules) > 1


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("config.toml", "\n\n[mcp\n", "config.toml:3: Expected"),
        ("config.toml", "\n[Presets.a]\n", "config.toml:2: Presets is not a known key; did you"),
        ("config.toml", b"\n# caf\xe9\n", "config.toml:2: not UTF-8"),
        ("config.toml", "[mcp]".encode("utf-16"), "config.toml:1: not UTF-8"),
        ("agents/codex.toml", RULE.replace("BUSY", "("), "codex.toml:5: screen.rule.match"),
        ("agents/codex.toml", RULE + RULE.replace("mine", "b").replace("running", "x"), "toml:8:"),
        ("agents/codex.toml", "screen = 1", "codex.toml:1: screen must be a table"),
    ],
)
def test_problem_names_file_line_and_cause(config, name, data, said):
    loaded = config(name, data)
    [problem] = loaded.problems
    assert said in problem
    assert loaded.profiles["codex"].screen.rules
