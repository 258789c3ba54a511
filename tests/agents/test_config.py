import pytest

from tmux_agents.agents.config import load_config
from tmux_agents.core.recipe import Recipe
from tmux_agents.core.screens.classify import classify
from tmux_agents.core.screens.reading import View
from tmux_agents.core.states import State

RULE = '[[screen.rule]]\nname = "mine"\nstate = "running"\nregion = "screen"\nmatch = "BUSY"\n'
SETTINGS = """[agents.claude]
permissions = "ask"
[presets.review]
kind = "claude"
role = "review"
[roles.review]
prompt = '''Look.
Change nothing.'''
"""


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
    "text",
    [
        "\ufeff" + SETTINGS.replace("\n", "\r\n"),
        "# Mine\n\n" + SETTINGS.replace("]\n", "]  # why\n\n\t").rstrip(),
        SETTINGS.replace("claude", "Claude").replace("ask", "ASK").replace("review", "Review"),
    ],
)
def test_settings_are_the_same_however_they_are_saved(config, text):
    loaded = config("config.toml", text)
    assert loaded.problems == ()
    assert loaded.presets == {"review": Recipe(kind="claude", role="review")}
    assert loaded.everywhere.agents == {"claude": Recipe(permissions="ask")}
    assert loaded.roles["review"].prompt == "Look.\nChange nothing."


@pytest.mark.parametrize("text", ["", "\ufeff", "# Later\r\n"])
def test_empty_files_are_no_problem(config, text):
    config("config.toml", text)
    loaded = config("agents/Mine.toml", text)
    assert (loaded.problems, loaded.profiles["mine"].process.names) == ((), ("mine",))


def test_two_files_of_one_kind_are_pointed_out(config):
    config("agents/Codex.toml", RULE)
    [problem] = config("agents/codex.toml", "").problems
    assert "Codex.toml: is not read, since codex.toml" in problem


@pytest.mark.parametrize(
    ("name", "data", "said"),
    [
        ("config.toml", "\n\n[mcp\n", "config.toml:3: Expected"),
        ("config.toml", "\n[Presets.a]\n", "config.toml:2: Presets is not a known key; did you"),
        ("config.toml", b"\n# caf\xe9\n", "config.toml:2: not UTF-8"),
        ("config.toml", "[mcp]".encode("utf-16"), "config.toml:1: not UTF-8"),
        ("agents/codex.toml", RULE.replace("BUSY", "("), "codex.toml:5: screen.rule.match"),
        ("agents/codex.toml", RULE + RULE.replace("mine", "b").replace("running", "x"), "toml:8:"),
        ("config.toml", "```toml\n[mcp]\n```\n", "config.toml:1: Invalid statement, at '`'"),
        ("config.toml", "[agents.pi]\nmodel =\xa0'a'", "toml:2: Invalid value, at no-break space"),
        ("config.toml", "[agents.pi]\nmodel = “a”", "at left double quotation mark"),
        ("config.toml", "[agents.pi]\ncommand = 'pi\xa0-x'", "command has a no-break space"),
        ("config.toml", "[agents.pi]\nModel = 'a'", "toml:2: agents.pi.Model is not a known key"),
        ("config.toml", "[roles.a]\n[roles.A]\n", "config.toml:2: roles.A is there twice"),
        ("config.toml", "\n[actions.a]\ncommand = 'x'", "toml:2: actions.a.key is missing"),
        ("config.toml", "\n[actions.a]\nkey = 'A'", "toml:2: actions.a.command is missing"),
        ("config.toml", "[actions.a]\nkey = 'C-a'", "toml:2: actions.a.key is 'C-a'; use one"),
        (
            "config.toml",
            "[actions.a]\nkey = 'd'",
            "which the board uses; choose another, such as D",
        ),
        ("config.toml", "[actions.a]\nkey = '7'", "toml:2: actions.a.key is '7', which the board"),
        ("config.toml", "[actions.a]\nkey = '>'", "toml:2: actions.a.key is '>', which the menu"),
        ("config.toml", "[actions.a]\ncomand = 'x'", "toml:2: actions.a.comand is not a known"),
        ("config.toml", '[actions."a b"]', "toml:1: actions.a b must be named with a plain word"),
        (
            "config.toml",
            "[actions.a]\nkey = 'A'\ncommand = 'x'\n[actions.b]\ncommand = 'x'\nkey = 'A'",
            "config.toml:6: actions.b.key is 'A', which actions.a has too",
        ),
        ("Config.TOML", "[mcp]", "Config.TOML: is not read; rename it to config.toml"),
        ("config.toml.txt", "[mcp]", "rename it to config.toml"),
        ("Agents/codex.toml", RULE, "Agents: is not read; rename it to agents"),
        ("agents/mine.toml.txt", RULE, "rename it to mine.toml"),
        ("agents/codex.toml", RULE.replace("state", "State"), "did you mean state?"),
        ("agents/codex.toml", "[stop]\nquit = 'ctrl+d'", "toml:2: stop.quit has 'ctrl+d'; name"),
        ("agents/codex.toml", "screen = 1", "codex.toml:1: screen must be a table"),
    ],
)
def test_problem_names_file_line_and_cause(config, name, data, said):
    loaded = config(name, data)
    [problem] = loaded.problems
    assert said in problem
    assert loaded.profiles["codex"].screen.rules
