"""`record --check` on saved screens. It runs in this process, and there is no tmux."""

import functools
import json
import stat
from dataclasses import replace

import pytest

from harness import ROOT
from tmux_agents.core.errors import Failure
from tmux_agents.core.identify import ProcessRules
from tmux_agents.core.screens.reading import View
from tmux_agents.host.paths import ServerPaths
from tmux_agents.ui.call import Call
from tmux_agents.ui.cli.parser import parse
from tmux_agents.ui.cli.record_command import record
from tmux_agents.ui.record.folder import Folder, latest_folder, new_folder
from tmux_agents.ui.record.process_verdict import judge_process
from tmux_agents.ui.record.steps import steps_named
from tmux_agents.ui.record.verdict import Shot

HEAD = "path\tlabel\ttitle\tcursor\tcursor_visible\n"
SCREENS = {
    "fresh": "> \n",
    "one-line": "> \x1b[1mhalf\n",
    "working": "you: hi\nBusy\n> \n",
    "with-draft": "you: hi\nBusy\n> \x1b[1mhalf\n",
    "after-turn": "you: hi\nDone\n> \n",
    "permission": "> \nAllow?\n* Yes\n- No\n",
    "interrupted": "you: hi\nStopped\n> \n",
    "failed": "you: hi\nOops\n> \n",
}
PROFILE = r"""
[screen]
composer = { match = '^> ?(?P<text>.*)\Z', placeholder = "faint" }
turn = { prompt = '^you: .*', finished = '^Done', interrupted = '^Stopped', failed = '^Oops' }
rule = [
  { name = "ask", state = "blocked", reason = "permission", region = "screen", match = '^Allow' },
  { name = "busy", state = "running", region = "above", match = '^Busy' },
]
[screen.answer.permission]
menu = '(?:^(?:(?P<selected>\*)|-) (?P<label>.+)\n?)+\Z'
allow = 'Yes$'
deny = 'No'
"""


def shot(step):
    return Shot(steps_named(step)[0], View(SCREENS[step], "a title", None, True), 80, 24)


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path))
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    (tmp_path / "tmux-agents/agents").mkdir(parents=True)
    folder = Folder(new_folder("bot"), "bot")
    for step in SCREENS:
        folder.save(shot(step), "1.0")
    return folder


@pytest.fixture
def check(folder, tmp_path, capsys):
    def run(*words, profile=PROFILE, as_json=True):
        if profile is not None:
            (tmp_path / "tmux-agents/agents/bot.toml").write_text(profile)
        call = Call(ServerPaths(str(tmp_path / "none")), as_json=as_json, server_named=False)
        call.arguments = parse("record", list(words or ["bot", "--check"]))
        status, said = record(call), capsys.readouterr().out
        return status, json.loads(said) if as_json else said

    return run


def test_a_good_profile_passes(check):
    status, verdict = check()

    assert (status, verdict["ok"], len(verdict["screens"])) == (0, True, len(SCREENS))
    [dialog] = (each for each in verdict["screens"] if each["label"] == "blocked")
    assert dialog["read"]["rule"] == "ask"
    assert [each["effect"] for each in dialog["options"]] == ["allow", "deny"]


@pytest.mark.parametrize(
    ("changes", "faults"),
    [
        ({'"faint"': '"bold"'}, {"one-line": "ready!", "with-draft": "ready!"}),
        ({r".*)\Z": ".*)", "^Allow": "^Never"}, {"permission": "ready! state"}),
        ({"^Allow": "^Never"}, {"permission": "state"}),
        ({"^Busy": "^Never"}, {"working": "ready state", "with-draft": "state"}),
        ({'reason = "permission"': 'reason = "trust"'}, {"permission": "reason"}),
        ({"^Stopped": "^Never", "^Oops": "^Never"}, {"interrupted": "ending", "failed": "state"}),
        ({"'Yes$'": "'Sure$'"}, {"permission": "options"}),
        ({r"\*)": "@)"}, {"permission": "options"}),
    ],
)
def test_each_mistake_in_a_profile_is_named_and_the_dangerous_are_marked(check, changes, faults):
    profile = functools.reduce(lambda text, pair: text.replace(*pair), changes.items(), PROFILE)

    status, verdict = check(profile=profile)

    wrong = [each for each in verdict["screens"] if not each["ok"]]
    assert (status, verdict["ok"]) == (1, False)
    assert faults == {
        each["step"]: " ".join(f["field"] + "!" * f["dangerous"] for f in each["faults"])
        for each in wrong
    }


def test_the_text_says_what_was_expected_what_was_read_and_where_to_look(check):
    _, text = check(profile=PROFILE.replace('"faint"', '"bold"'), as_json=False)

    assert (
        "DANGER bot/1.0/draft--one-line--80x24.ansi"
        " expected idle, composer draft, not ready"
        " profile idle, composer empty, ready, by rule composer"
        " danger a message would be typed into your draft; see screen.composer"
    ) in " ".join(text.split())
    assert "gets 2 of 8 screens wrong, 2 dangerously" in text


def test_without_a_profile_nothing_is_judged(check):
    status, verdict = check(profile=None)

    assert (status, verdict["has_profile"]) == (1, False)
    assert {each["read"] for each in verdict["screens"]} == {None}


def test_a_process_that_is_not_recognised_fails_the_check_until_the_profile_names_it(check, folder):
    folder.save_commands([["node", "/opt/robot.js"]])

    status, verdict = check()

    assert (status, verdict["process"]["recognised"]) == (1, False)
    assert 'names = ["bot", "robot"]' in verdict["process"]["summary"]
    assert check(profile=f'process.names = ["bot", "robot"]\n{PROFILE}')[0] == 0


@pytest.mark.parametrize(
    ("commands", "recognised", "words"),
    [
        (["npx bot", "node /x/bot"], True, "recognised as bot"),
        (["bot -p"], False, "headless_flags"),
        (["other", "bot"], False, "as other, and not as bot"),
        (["ssh box"], None, "behind ssh"),
        (["node /lib/robot/dist/cli.js"], False, 'scripts = ["robot/dist"]'),
    ],
)
def test_the_verdict_on_a_process_says_why(commands, recognised, words):
    kinds = {
        "bot": ProcessRules(("bot",), headless_flags=("-p",)),
        "other": ProcessRules(("other",)),
    }
    verdict = judge_process(kinds, "bot", [each.split() for each in commands])
    assert verdict.recognised is recognised
    assert words in verdict.summary


def test_screens_are_private_and_none_is_overwritten(folder):
    first = shot("fresh")
    second = replace(first, view=View("other\n", "", (1, 2), False))

    path = folder.save(second, "1.0")

    shots, _ = folder.load()
    assert (shots["bot/1.0/idle--fresh--80x24.ansi"], shots[path]) == (first, second)
    modes = {(f.is_dir(), stat.S_IMODE(f.stat().st_mode)) for f in folder.path.parent.rglob("*")}
    assert modes == {(True, 0o700), (False, 0o600)}


def test_each_run_has_its_own_folder_and_the_latest_is_checked(folder):
    later = Folder(new_folder("bot"), "bot")
    path = later.save(shot("fresh"), "1.0")
    assert latest_folder("bot") == later.path != folder.path

    later.remove(path)
    assert latest_folder("bot") == folder.path


def test_a_deleted_screen_is_a_warning(check, folder):
    (folder.path / "bot/1.0/idle--fresh--80x24.ansi").unlink()
    status, verdict = check()
    assert status == 0
    assert "delete line 2 of" in verdict["warnings"][0]


@pytest.mark.parametrize(
    ("index", "words"),
    [
        ("name,age\n", "is no index of screens"),
        (f"{HEAD}bot/a.ansi\tidle\n", "line 2: expected path"),
        (f"{HEAD}bot/a.ansi\tasleep\t\t\t\n", "line 2: the label must be"),
        (f"{HEAD}bot/../../a.ansi\tidle\t\t\t\n", "must stay inside"),
        (HEAD, "holds no screens of bot"),
    ],
)
def test_a_wrong_index_is_explained(check, folder, index, words):
    (folder.path / "index.tsv").write_text(index)
    with pytest.raises(Failure, match=words):
        check()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("bot", "on a terminal"),
        ("../bot --check", "cannot be a kind"),
        ("bot --only fresh,nap", "'nap' is no step"),
        ("bot --check --pane %1", "takes no --pane"),
        ("codex --check", "no screens of codex have been recorded"),
        ("bot --check --dir /nonexistent", "has no index.tsv"),
    ],
)
def test_a_wrong_command_line_is_explained(check, line, words):
    with pytest.raises(Failure, match=words):
        check(*line.split())


def test_a_profile_with_a_mistake_is_not_passed_over(check):
    with pytest.raises(Failure, match=r"bot\.toml"):
        check(profile="[screen")


@pytest.mark.slow
def test_the_projects_own_recordings_are_such_a_folder(check):
    status, verdict = check("claude", "--check", "--dir", str(ROOT / "tests/recordings/screens"))
    assert status == 0
    assert len(verdict["screens"]) > 100
