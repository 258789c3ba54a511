"""What the settings of Gemini CLI, pi and OpenCode mean for their keys, permissions and trust."""

import json
from dataclasses import replace

import pytest

from tmux_agents.agents.adapter import Setup
from tmux_agents.agents.gemini.adapter import GeminiCli
from tmux_agents.agents.gemini.trust import RecordsAfterTrust
from tmux_agents.agents.opencode.adapter import OpenCode
from tmux_agents.agents.pi.adapter import Pi
from tmux_agents.agents.records import PaneObservation, ProcessStart
from tmux_agents.core.action_rules import Controls, StopRules
from tmux_agents.core.screens.reading import Reading, View
from tmux_agents.core.states import Composer, State

CTRL_ENTER = "\x1b[13;5u"
GEMINI_KEYS, PI_KEYS = ".gemini/keybindings.json", "keybindings.json"
TUI, CONFIG = ".config/opencode/tui.json", ".config/opencode/opencode.json"
ADAPTERS = {GEMINI_KEYS: GeminiCli(), PI_KEYS: Pi(), TUI: OpenCode(), CONFIG: OpenCode()}


@pytest.fixture
def setup(tmp_path):
    (tmp_path / "work/.git").mkdir(parents=True)
    return Setup(str(tmp_path), str(tmp_path / "work"), (), {"HOME": str(tmp_path)})


@pytest.fixture
def save(tmp_path):
    def save(name, content):
        file = tmp_path / name
        file.parent.mkdir(parents=True, exist_ok=True)
        text = content if isinstance(content, str) else json.dumps(content)
        file.write_bytes(text.encode())

    return save


def usual(name):
    return Controls(stop=StopRules(("Escape",), quit=("C-d" if name == PI_KEYS else "C-c",)))


def controls(setup, name):
    return ADAPTERS[name].controls(setup, usual(name))


def entries(*pairs):
    return [{"command": command, "key": key} for command, key in pairs]


MOVED = {
    GEMINI_KEYS: entries(
        ("input.newline", "Enter"), ("-input.newline", "ctrl+enter"), ("input.submit", "ctrl+enter")
    ),
    PI_KEYS: {"newLine": "enter", "tui.input.submit": ["ctrl+enter"]},
    TUI: {
        "keybinds": {"input_newline": "return", "input_submit": {"name": "return", "ctrl": True}}
    },
    CONFIG: {"keybinds": {"input_newline": "return", "input_submit": "<leader>s,ctrl+return"}},
}


@pytest.mark.parametrize("name", MOVED)
def test_the_usual_keys_stay_until_a_file_moves_them(setup, save, name):
    assert controls(setup, name) == usual(name)

    save(name, MOVED[name])

    moved = replace(usual(name), submit=CTRL_ENTER, submit_command=CTRL_ENTER, careful=True)
    assert controls(setup, name) == moved


@pytest.mark.parametrize("name", [GEMINI_KEYS, TUI])
def test_comments_a_bom_crlf_and_a_trailing_comma_change_nothing(setup, save, name):
    text = json.dumps(MOVED[name])
    save(name, f'\ufeff// a "b\r\n/* c\r\n*/{text[:-1]},\r\n{text[-1]}\r\n')

    assert controls(setup, name).submit == CTRL_ENTER


def test_pi_gets_no_key_if_its_versions_disagree_about_the_file(setup, save):
    save(PI_KEYS, "\ufeff" + json.dumps(MOVED[PI_KEYS]))

    assert "byte order mark" in controls(setup, PI_KEYS).problem


@pytest.mark.parametrize("name", [GEMINI_KEYS, PI_KEYS, TUI])
def test_a_broken_file_leaves_the_usual_keys_and_is_named(setup, save, name):
    save(name, "\n{oops")

    found = controls(setup, name)

    assert f"{name}:2: not valid JSON" in found.notice
    assert replace(found, notice=None) == usual(name)


@pytest.mark.parametrize(
    ("name", "content"),
    [
        # Ctrl-Y turns off approvals if Gemini CLI has rejected the file.
        (GEMINI_KEYS, entries(("-input.submit", "enter"), ("input.submit", "ctrl+y"))),
        (GEMINI_KEYS, entries(("app.toggleYolo", "enter"))),
        (GEMINI_KEYS, entries(("-input.submit", "enter"), ("input.submit", "alt+enter"))),
        (PI_KEYS, {"submit": "alt+enter", "followUp": []}),
        (TUI, {"keybinds": {"input_submit": "none"}}),
        (TUI, {"keybinds": {"session_new": "return"}}),
    ],
)
def test_a_key_with_another_meaning_never_submits(setup, save, name, content):
    save(name, content)

    assert f"{name} leaves no key that is sure to submit" in controls(setup, name).problem


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (GEMINI_KEYS, entries(("edit.clear", "escape"), ("app.suspend", "ctrl+c"))),
        (PI_KEYS, {"app.interrupt": "ctrl+c", "app.session.new": "ctrl+d"}),
        (TUI, {"keybinds": {"leader": "escape", "app_exit": False}}),
    ],
)
def test_a_key_with_another_meaning_never_interrupts_or_quits(setup, save, name, content):
    save(name, content)

    found = controls(setup, name)

    assert (found.stop.interrupt, found.stop.quit, found.problem) == ((), (), None)
    assert "no key that is sure to end a turn" in found.interrupt_problem


def test_a_projects_keys_override_the_users_in_opencode(setup, save):
    save(TUI, {"keybinds": {"session_interrupt": "f5"}})
    save("work/.opencode/tui.jsonc", {"keybinds": {"session_interrupt": "ctrl+q"}})

    assert controls(setup, TUI).stop.interrupt == ("C-q",)


@pytest.mark.parametrize(
    ("config", "variables", "expected"),
    [
        ({}, {}, "skip"),
        ({"permission": "ask"}, {}, None),
        ({"permission": {"edit": "ask"}}, {}, "skip"),
        ({"permission": {"bash": {"*": "ask", "git *": "allow"}}}, {}, None),
        ({"permission": {"*": "ask", "bash": "allow"}}, {}, "skip"),
        ({"permission": "ask", "agent": {"build": {"permission": "allow"}}}, {}, "skip"),
        ({"permission": {"bash": "ask"}}, {"OPENCODE_PERMISSION": '{"bash": "allow"}'}, "skip"),
        ({}, {"OPENCODE_CONFIG_CONTENT": '{"permission": "ask"}'}, None),
        ("{oops", {}, None),
    ],
)
def test_opencode_skips_permissions_if_any_command_runs(setup, save, config, variables, expected):
    save(CONFIG, config)
    setup = replace(setup, environment={**setup.environment, **variables})

    assert OpenCode().configured(setup).permissions == expected


@pytest.mark.parametrize(
    ("more", "expected"),
    [("", "skip"), ('commandPrefix = "git"', None), ('modes = ["yolo"]', None), ("oops", None)],
)
def test_gemini_skips_permissions_if_a_policy_allows_any_command(setup, save, more, expected):
    rule = '[[rule]]\ntoolName = ["run_shell_command"]\ndecision = "allow"\n'
    save(".gemini/policies/mine.toml", rule + more)

    assert GeminiCli().configured(setup).permissions == expected


def loading_at(setup, *times):
    launch = ProcessStart(1, 1, 100.0, (), setup.cwd)
    records = RecordsAfterTrust(GeminiCli(), launch, setup)
    reading = Reading(State.IDLE, composer=Composer.EMPTY, ready=True)
    return [records.read(PaneObservation(View(""), reading, (), now)).loading for now in times]


def test_gemini_is_loading_for_a_while_if_its_trust_dialog_is_due(setup):
    assert loading_at(setup, 105, 114, 116) == [True, True, False]
    assert loading_at(setup, 1000) == [False]


@pytest.mark.parametrize(
    ("folder", "level"),
    [("work", "TRUST_FOLDER"), ("beside", "TRUST_PARENT"), ("", "DO_NOT_TRUST")],
)
def test_gemini_is_ready_at_once_where_trust_is_decided(setup, save, folder, level):
    save(".gemini/trustedFolders.json", {f"{setup.home}/{folder}": level})

    assert loading_at(setup, 105) == [False]
