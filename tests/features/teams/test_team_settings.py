"""Reading `[teams.*]`, and what needs only that: the menu's entries, completion and `doctor`."""

import pytest

from tmux_agents.agents.config import load_config
from tmux_agents.agents.team_settings import Team
from tmux_agents.core.errors import Failure
from tmux_agents.core.recipe import LaunchChoice
from tmux_agents.features.menu.entries import entries
from tmux_agents.features.teams.checks import find_team
from tmux_agents.ui.cli.completions import complete
from tmux_agents.ui.doctor.team_checks import check_teams

GOOD = '[presets.api]\nkind = "codex"\n[teams.good]\nagents = ["api"]\n'
TWO_PANES = "020a,80x24,0,0{40x24,0,0,1,39x24,41,0,2}"


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "tmux-agents").mkdir()

    def load(text):
        (tmp_path / "tmux-agents/config.toml").write_bytes(text.encode())
        return load_config()

    return load


@pytest.mark.parametrize(("start", "newline"), [("", "\n"), ("\ufeff", "\r\n")])
def test_team_is_read_in_any_letter_case(load, tmp_path, start, newline):
    text = GOOD + '[teams.Shop]\ncwd = "~/src"\nagents = ["API", "Claude"]\nlayout = "Windows"\n'

    config = load(start + text.replace("\n", newline))

    assert find_team(config, "SHOP") == Team(
        "Shop", ("api", "claude"), f"{tmp_path}/src", "windows"
    )
    assert config.teams["good"] == Team("good", ("api",), None, "tiled")


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        (
            '[teams.x]\nagents = ["apy"]',
            6,
            "has 'apy', which is no preset and no kind; did you mean api?",
        ),
        ('[teams.x]\nagents = ["api", "API"]', 6, "has 'API' twice"),
        ("[teams.x]\nagents = []", 6, "must be a list of at least one preset"),
        ('[teams.x]\nagents = "api, claude"', 6, "must be a list of at least one preset"),
        ('[teams.x]\nagents = [{ name = "api" }]', 6, "write the name of a preset"),
        ('[teams.x]\ncwd = "/"', 5, "agents is missing"),
        ('[teams.x]\nagents = ["api"]\ncwd = 3', 7, "cwd must be a string"),
        ('[teams.x]\nagents = ["api"]\ncwd = "\\u0000"', 7, "NUL"),
        ('[teams.x]\nagents = ["api"]\nlayuot = "tiled"', 7, "did you mean layout?"),
        ('[teams.x]\nagents = ["api"]\nlayout = "grid"', 7, "is 'grid'; use one of tiled"),
        (f'[teams.x]\nagents = ["api"]\nlayout = "{TWO_PANES[:-1]}"', 7, "its checksum"),
        (f'[teams.x]\nagents = ["api", "pi", "codex"]\nlayout = "{TWO_PANES}"', 7, "room for 2"),
        ('[[teams.x]]\nagents = ["api"]', 5, "must be a table"),
        *(
            (f'[teams."{name}"]\nagents = ["api"]', 5, "cannot name a tmux session")
            for name in ("a.b", "a:b", "#{pid}", "a b", "$1", "=a", "-a", "", "a" * 33)
        ),
    ],
)
def test_mistake_is_named_with_its_line_and_spoils_only_its_team(load, text, line, cause):
    config = load(GOOD + text)

    [mistake] = config.team_mistakes
    assert f"config.toml:{line}: teams." in mistake
    assert cause in mistake
    assert (config.problems, list(config.presets)) == ((), ["api"])
    assert config.teams["good"].mistakes == ()


def test_all_mistakes_of_a_team_are_named_and_what_is_right_is_kept(load):
    config = load(GOOD + '[teams.x]\nagents = ["a", "api", 1, "b"]\nlayout = 1\ndir = "/"')

    assert len(config.teams["x"].mistakes) == 5
    assert config.teams["x"].agents == ("api",)


def test_team_in_two_letter_cases_is_a_mistake(load):
    config = load(GOOD + '[teams.Good]\nagents = ["claude"]')

    assert "twice, in another letter case" in find_team(config, "good").mistakes[0]


@pytest.mark.parametrize(
    ("text", "code", "cause"),
    [
        (GOOD, "not_found", "there is no team 'shop'; use one of good"),
        ("", "not_found", "add a [teams.NAME] table"),
        ('[[teams]]\nname = "shop"', "not_found", "config.toml:1: teams must hold a table"),
        ('[presets.pi]\nrole = "x"\n[teams.shop]\nagents = ["pi"]', "config", "names a role"),
    ],
)
def test_team_that_is_not_found_comes_with_the_reason(load, text, code, cause):
    with pytest.raises(Failure) as raised:
        find_team(load(text), "shop")

    assert raised.value.code == code
    assert cause in str(raised.value)


def test_names_of_teams_are_completed(load, capsys):
    load(GOOD)

    complete(["up", "g"])

    assert capsys.readouterr().out == "good\tapi\n"


def test_doctor_warns_once_of_each_missing_directory_and_program(load):
    config = load(GOOD + 'cwd = "/nowhere"\n[teams.b]\nagents = ["api", "codex"]')

    assert [each.summary for each in check_teams(config, "/nowhere")] == [
        "the team good needs the directory /nowhere, which is not there",
        "the team good needs codex, which is not on PATH",
        "the team b needs codex, which is not on PATH",
    ]


def menu(option, teams, presets=()):
    offers = [LaunchChoice(name, "claude", name, None, True, True) for name in presets]
    listed, problems = entries(option, offers, teams)
    return [(each.key, each.label) for each in listed if each.key], problems


def test_default_menu_shows_the_teams_and_keeps_every_other_key():
    without, _ = menu("", [], ["hotfix"])

    listed, _ = menu("", ["Shop", "board"], ["hotfix"])

    assert listed == [without[0], ("o", "Team Shop"), ("a", "Team board"), *without[1:]]


def test_option_chooses_teams_and_their_keys():
    assert menu("form, T=up SHOP", ["blog", "shop"])[0] == [("n", "New agent…"), ("T", "Team shop")]
    assert menu("up shop, teams", ["blog", "shop"])[0] == [("s", "Team shop"), ("b", "Team blog")]
    assert menu("up shpo, t=teams, form", ["shop"])[1] == [
        "@agents-menu: 'up shpo' names no team; use one of shop",
        "@agents-menu: teams takes no key and no flags; for one team, write t=up NAME",
    ]


def test_presets_called_teams_or_up_keep_their_entries():
    listed, problems = menu("teams, up --split", ["shop"], ["teams", "up"])

    assert [label for _, label in listed] == ["teams: claude", "up: claude, split"]
    assert problems == []
