"""What Claude Code's and Codex's own settings files say about their keys and permissions."""

import json
import time

import pytest

from harness.readings import PROFILES
from tmux_agents.agents.adapter import Setup
from tmux_agents.watcher.live_controls import LiveControls, file_stamp

CLAUDE, CODEX = PROFILES["claude"], PROFILES["codex"]
YOLO = 'approval_policy = "never"\nsandbox_mode = "danger-full-access"\n'
META_ENTER = {"enter": "chat:newline", "meta+enter": "chat:submit"}


def bindings(keys, context="Chat"):
    return json.dumps({"bindings": [{"context": context, "bindings": keys}]}, indent=2)


def setup_with(folder, files, *arguments):
    for name, text in {"work/.git/HEAD": "", **files}.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return Setup(str(folder), str(folder / "work"), arguments)


def controls(profile, folder, files, *arguments):
    return profile.adapter.controls(setup_with(folder, files, *arguments), profile.controls)


def claude_with(folder, text):
    return controls(CLAUDE, folder, {"keybindings.json": text})


@pytest.mark.parametrize("saved", [str, "\ufeff{}".format, lambda text: text.replace("\n", "\r\n")])
def test_claudes_submit_key_is_found_however_the_file_was_saved(tmp_path, saved):
    found = claude_with(tmp_path, saved(bindings(META_ENTER)))
    assert (found.submit, found.submit_command, found.warnings) == ("\x1b\r", "\x1b\r", [])


@pytest.mark.parametrize(
    "text",
    [
        "",
        bindings({"enter": None}),
        bindings({"ctrl+x enter": "chat:stash"}),
        bindings({"enter": "select:next"}, "Select"),
        bindings(META_ENTER, "chat"),
    ],
)
def test_bindings_that_leave_our_keys_alone_change_nothing(tmp_path, text):
    assert claude_with(tmp_path, text) == CLAUDE.controls


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (f"// mine\n{bindings(META_ENTER)}", "keybindings.json:1: not valid JSON"),
        ("[]", "not a JSON object"),
        (bindings({**META_ENTER, "f": 7}), "not an array of valid blocks"),
        ("[" * 100_000, "too deep"),
    ],
)
def test_file_that_claude_ignores_leaves_the_default_keys_and_is_named(tmp_path, text, cause):
    found = claude_with(tmp_path, text)
    assert (found.submit, found.problem) == ("\r", None)
    assert cause in found.notice


@pytest.mark.parametrize(
    "text",
    [
        bindings({"Return": "chat:newline"}),
        bindings({"enter": "app:toggleTodos"}, "Global"),
        bindings({"enter x": "chat:stash"}),
        *(
            bindings({"enter": "chat:newline", key: "chat:submit"})
            for key in ("y", "f5", "escape", "ctrl+x ctrl+y")
        ),
    ],
)
def test_claude_with_no_usable_submit_key_has_a_problem(tmp_path, text):
    assert "chat:submit" in claude_with(tmp_path, text).problem


def test_codexs_keymap_comes_from_the_strongest_layer(tmp_path):
    def queue(key):
        return f'\ufeff# mine\r\n[tui.keymap.composer]\r\nqueue = "{key}"\r\n'

    files = {"config.toml": queue("alt-a"), "mine.config.toml": queue("alt-b")}
    assert controls(CODEX, tmp_path, files).submit == "\x1ba"
    assert controls(CODEX, tmp_path, files, "-p", "mine").submit == "\x1bb"
    files["work/.codex/config.toml"] = queue("alt-c")
    assert controls(CODEX, tmp_path, files, "-p", "mine").submit == "\x1bc"
    flag = 'tui.keymap.composer.queue=["leader x", "Alt-D"]'
    assert controls(CODEX, tmp_path, files, "-c", flag).submit == "\x1bd"


@pytest.mark.parametrize(
    ("keymap", "careful"),
    [
        ('chat.interrupt_turn = "f12"', False),
        ("composer.queue = []", True),
        ('approval.approve = ["y", "tab"]', True),
    ],
)
def test_codex_key_that_could_approve_waits_for_the_paste(tmp_path, keymap, careful):
    assert controls(CODEX, tmp_path, {"config.toml": f"[tui.keymap]\n{keymap}"}).careful is careful


@pytest.mark.parametrize(
    ("files", "arguments", "level"),
    [
        ({}, [], "ask"),
        ({"yolo.config.toml": YOLO}, [], "ask"),
        ({"yolo.config.toml": YOLO}, ["--profile=yolo"], "skip"),
        ({"config.toml": f"[profiles.yolo]\n{YOLO}"}, ["-p", "yolo"], "skip"),
        ({"yolo.config.toml": YOLO}, ["-p", "yolo", "-s", "read-only"], "auto"),
        ({"work/.codex/config.toml": YOLO}, [], "skip"),
        ({"yolo.config.toml": "approval_policy = never"}, ["-p", "yolo"], None),
        ({"config.toml": "[broken"}, [], None),
        ({}, ["--remote", "unix://"], None),
    ],
)
def test_codex_is_said_to_ask_only_if_that_is_known(tmp_path, files, arguments, level):
    assert CODEX.adapter.configured(setup_with(tmp_path, files, *arguments)).permissions == level


def test_config_of_an_untrusted_project_does_not_count(tmp_path):
    own = f'[projects."{tmp_path}/work"]\ntrust_level = "untrusted"\n'
    setup = setup_with(tmp_path, {"config.toml": own, "work/.codex/config.toml": YOLO})
    assert CODEX.adapter.configured(setup).permissions == "ask"


def test_claude_gets_no_key_until_it_has_reloaded_its_bindings(tmp_path):
    live = LiveControls(setup_with(tmp_path, {}))
    live.follow(CLAUDE, time.time())
    assert (live.is_outdated(file_stamp), live.recheck(awaited=True)) == (False, None)

    (tmp_path / "keybindings.json").write_text(bindings(META_ENTER))
    assert live.is_outdated(file_stamp)
    live.follow(CLAUDE, time.time())
    assert live.current.problem
    assert live.recheck(awaited=False)

    live.follow(CLAUDE, time.time() + CLAUDE.adapter.reload_seconds)
    assert (live.current.submit, live.current.problem) == ("\x1b\r", None)
    assert live.recheck(awaited=True) is None


def test_codex_whose_keymap_changes_gets_only_keys_that_work_either_way(tmp_path):
    live = LiveControls(setup_with(tmp_path, {}))

    def after(text):
        (tmp_path / "config.toml").write_text(text)
        live.follow(CODEX, time.time())
        return live.current

    assert after("") == after('model = "other"') == CODEX.controls
    found = after('[tui.keymap.chat]\ninterrupt_turn = "f12"')
    assert (found.stop.interrupt, found.problem) == (("C-c",), None)
    assert "restart it" in after('[tui.keymap.composer]\nqueue = "alt-q"').problem
    assert after("") == CODEX.controls
