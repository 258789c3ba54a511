import pytest

from tmux_agents.core.agent_info import AgentInfo
from tmux_agents.core.states import Source, State
from tmux_agents.core.text import headline, one_line, redact, shorten
from tmux_agents.host.paths import ServerPaths
from tmux_agents.ui.call import Call
from tmux_agents.watcher.badges import wanted_options


@pytest.mark.parametrize(
    ("text", "shown"),
    [
        ("use sk-ant-api03-abcdefghijklmnopqrstuv now", "use *** now"),
        ("DB_PASSWORD=hunter2 make", "DB_PASSWORD=*** make"),
        ("clone https://me:pw@example.org/x", "clone https://me:***@example.org/x"),
        ("Authorization: Bearer abcdefghijklmnop", "Authorization: Bearer ***"),
        ("\n\n  count the tokens\nsecond line", "count the tokens"),
        ("  \n", None),
        ("login --password hunter2 --api-key 'a b' x", "login --password *** --api-key *** x"),
        ("SECRET_KEY=hunter2 make", "SECRET_KEY=*** make"),
        ("Authorization: Basic bWU6cHc=", "Authorization: Basic ***"),
        ("curl -d token=abc -u me:hunter2 x", "curl -d token=*** -u me:*** x"),
        ("docker run -u 0:0 --max-tokens 5", "docker run -u 0:0 --max-tokens 5"),
    ],
)
def test_headline_is_the_first_line_without_credentials(text, shown):
    assert headline(text) == shown


def test_one_line_drops_what_a_terminal_would_obey():
    assert one_line("a\x1b[31mb\x1b]2;t\x07\r\nc\u202ed\udcff") == "ab c d\ufffd"


def test_shorten_counts_cells():
    assert shorten("日本語のタスク", 7) == "日本語…"
    assert shorten("/a/long/path", 6, keep_end=True) == "…/path"


def test_warning_drops_what_a_terminal_would_obey(capsys):
    Call(ServerPaths("socket"), as_json=False, server_named=False).warn(
        ["a\x1b[2Jb\x1b]2;t\x07\r\n c"]
    )

    assert capsys.readouterr().err == "tmux-agents: ab\n c\n"


def test_reason_cannot_restyle_the_status_line():
    agent = AgentInfo("a", "a", "k", State.ERROR, "#[bg=red]\nx", Source.SCREEN, 0, 0, "%1", 1)

    options = wanted_options([agent], ["a"], {}, (), (), (), ())

    assert options["%1"]["@agent-reason"] == "##[bg=red] x"


@pytest.mark.parametrize(("end", "rest"), [("-----END RSA PRIVATE KEY----- ok", " ok"), ("", "")])
def test_private_key_is_removed_with_all_its_lines(end, rest):
    assert redact(f"use -----BEGIN RSA PRIVATE KEY-----\nMIIE\nvQIB\n{end}") == f"use ***{rest}"
