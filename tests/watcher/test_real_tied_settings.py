"""Gemini CLI, pi and OpenCode, with settings that are not their defaults."""

import json

import pytest

from harness import wait_for
from harness.lab import kind_of
from harness.settings import (
    Setting,
    begin_turn,
    cases,
    check_all,
    check_held,
    check_interrupt,
    check_send,
    check_stop,
    launch,
    start,
)

GEMINI, PIS, OPENCODE = ["gemini"], ["pi", "pi-1.10"], ["opencode"]
GEMINI_SETTINGS, PI_SETTINGS = ".gemini/settings.json", ".pi/agent/settings.json"
TUI, CONFIG = ".config/opencode/tui.json", ".config/opencode/opencode.json"
ALLOW_ALL = '[[rule]]\ntoolName = "*"\ndecision = "allow"\npriority = 9\n'


def gemini_keys(name, *entries):
    listed = json.dumps([{"command": command, "key": key} for command, key in entries])
    return Setting(name, GEMINI, files={".gemini/keybindings.json": f"// Mine\r\n{listed}"})


def pi_keys(name, keys, agents=PIS):
    return Setting(name, agents, files={".pi/agent/keybindings.json": keys})


@cases(
    Setting("vim", GEMINI, files={GEMINI_SETTINGS: {"general": {"vimMode": True}}}),
    Setting("minimal", GEMINI, files={".gemini/state.json": {"focusUiEnabled": True}}),
    Setting(
        "bare",
        GEMINI,
        env={"NO_COLOR": "1"},
        files={
            GEMINI_SETTINGS: {
                "ui": {
                    "hideFooter": True,
                    "hideWindowTitle": True,
                    "showSpinner": False,
                    "useAlternateBuffer": True,
                }
            }
        },
    ),
    gemini_keys(
        "keys",
        ("-input.submit", "enter"),
        ("input.newline", "enter"),
        ("-input.newline", "ctrl+enter"),
        ("input.submit", "Ctrl+Enter"),
        ("-basic.quit", "ctrl+c"),
    ),
    Setting(
        "looks",
        PIS,
        files={
            PI_SETTINGS: {
                "editorPaddingX": 3,
                "outputPad": 0,
                "theme": "light",
                "quietStartup": True,
                "fullscreenScrollbar": "always",
            }
        },
    ),
    pi_keys(
        "keys",
        {
            "tui.input.newLine": "enter",
            "submit": "ctrl+enter",
            "app.interrupt": "ctrl+q",
            "app.exit": [],
        },
    ),
    pi_keys("follow-up", {"tui.input.newLine": "enter", "tui.input.submit": []}),
    Setting("transparent", OPENCODE, files={TUI: {"theme": "lucent-orng"}}),
    Setting(
        "keys",
        OPENCODE,
        files={
            TUI: {
                "keybinds": {
                    "input_submit": "ctrl+return",
                    "input_newline": "return",
                    "session_interrupt": "ctrl+q",
                    "app_exit": "<leader>q",
                }
            }
        },
    ),
)
def test_badge_send_interrupt_and_stop_work(lab, agent, setting):
    check_all(lab, agent, setting)


def test_gemini_in_vim_mode_keeps_its_draft_when_interrupted(lab):
    vim = Setting("vim", GEMINI, files={GEMINI_SETTINGS: {"general": {"vimMode": True}}})
    pane = start(lab, "gemini", vim)
    begin_turn(lab, pane)
    lab.tmux.paste(pane, "my draft")
    lab.wait_text(pane, "my draft")

    assert lab.json("interrupt", pane)["interrupted"]

    assert "my draft" in lab.screen(pane)
    lab.wait_text(pane, "[NORMAL]")
    lab.keys(pane, "C-c")
    lab.wait_text(pane, "for INSERT mode")
    check_send(lab, pane, "dd:wq")


CAUSES = {
    "screen-reader": "screen-reader view",
    "mini": "without --mini",
    "no-submit": "no key that is sure to submit",
}


@cases(
    Setting("screen-reader", GEMINI, args=["--screen-reader"]),
    Setting("mini", OPENCODE, args=["--mini"]),
    pi_keys("no-submit", {"tui.input.submit": [], "app.message.followUp": []}, ["pi"]),
)
def test_nothing_is_typed_where_it_cannot_work(lab, agent, setting):
    pane = launch(lab, agent, setting)
    lab.wait_text(pane, {"gemini": "Type your", "opencode": "Ask any", "pi": "0.0%"}[agent], 60)

    check_held(lab, pane, CAUSES[setting.name])

    check_stop(lab, pane)


def test_opencode_with_grey_text_says_why_it_gets_no_message(lab):
    grey = Setting("grey", OPENCODE, files={TUI: {"theme": "one-dark"}})
    pane = launch(lab, "opencode", grey)
    lab.wait_text(pane, "Ask any", 60)

    wait_for(lambda: "/themes" in (lab.agent(pane)["warning"] or ""))

    assert lab.agent(pane)["state"] in ("starting", "unknown")


@cases(
    Setting("session-dir", ["pi"], args=["--session-dir", "{home}/elsewhere"]),
    Setting("database", OPENCODE, env={"OPENCODE_DB": "{home}/elsewhere.db"}),
)
def test_record_in_another_place_is_read(lab, agent, setting):
    pane = start(lab, agent, setting)

    check_send(lab, pane)

    wait_for(lambda: lab.agent(pane)["tokens"], explain=lambda: lab.agent(pane))
    assert lab.json("explain", pane)["evidence"]["recorded"]


@cases(
    Setting(
        "allowed", GEMINI, files={GEMINI_SETTINGS: {"tools": {"allowed": ["run_shell_command"]}}}
    ),
    Setting(
        "policy",
        GEMINI,
        files={".gemini/policies/all.toml": ALLOW_ALL},
    ),
    Setting("default", OPENCODE, files={CONFIG: {"permission": {}}}),
)
def test_agent_that_its_settings_let_run_commands_unasked_is_listed_as_skip(lab, agent, setting):
    pane = start(lab, agent, setting)
    assert lab.agent(pane)["permissions"] == "skip"

    lab.cli("send", pane, "RUN touch unasked", "--wait", "--timeout", 60)

    assert (lab.work / "unasked").exists()


def test_gemini_permissions_follow_its_keys_and_a_dialog_above_the_composer_blocks(lab):
    ui = {"ui": {"collapseDrawerDuringApproval": False}}
    pane = start(lab, "gemini", Setting("drawer", GEMINI, files={GEMINI_SETTINGS: ui}))
    for key, permissions in (("C-y", "skip"), ("C-y", None), ("BTab", "auto")):
        lab.keys(pane, key)
        lab.wait_state(pane, "idle", permissions=permissions)

    lab.cli("send", pane, "RUN touch asked")

    lab.wait_state(pane, "blocked", reason="permission", timeout=30)


def check_waits_for_main_conversation(lab, pane, *keys_back):
    wait_for(lambda: lab.json("explain", pane)["evidence"]["reading"]["other_view"])
    lab.cli("send", pane, "SAY for-main", check=False)
    wait_for(lambda: lab.json("outbox")["messages"][-1]["reason"] == "other_view", 30)
    assert "for-main" not in lab.screen(pane)

    lab.keys(pane, *keys_back)

    wait_for(lambda: "SAY for-main" in lab.prompts(), 30, lambda: lab.screen(pane))


def test_opencode_showing_a_subagent_gets_no_message(lab):
    pane = lab.ready("opencode")
    lab.cli("send", pane, "SUB SAY hi", "--wait", "--timeout", 60)
    lab.keys(pane, "C-x", "Down")

    check_waits_for_main_conversation(lab, pane, "Up")


def test_gemini_shell_with_the_keyboard_gets_no_message_and_no_key(lab):
    pane = lab.ready("gemini", "--yolo")
    lab.cli("send", pane, "RUN echo started; cat > typed")
    lab.wait_text(pane, "to focus", 30)
    lab.keys(pane, "Tab")
    lab.wait_text(pane, "to unfocus")
    assert lab.json("interrupt", pane, check=False)["error_detail"]["code"] == "blocked"
    lab.keys(pane, "C-b")
    lab.wait_state(pane, "complete", timeout=30)
    lab.keys(pane, "C-b")

    check_waits_for_main_conversation(lab, pane, "BTab")

    assert (lab.work / "typed").read_text() == ""


def test_first_prompt_waits_for_geminis_trust_dialog(lab):
    lab.load()
    folder = lab.folder / "untrusted"
    folder.mkdir()
    pane = lab.json("spawn", "gemini", "--cwd", folder, "--prompt", "SAY first")["agent"]["pane"]
    lab.wait_state(pane, "blocked", reason="trust", timeout=60)
    assert lab.json("outbox")["messages"][-1]["status"] == "held"

    lab.trust(pane)

    lab.wait_state(pane, "complete", timeout=60)
    assert lab.prompts() == ["SAY first"]
    assert lab.json("outbox")["messages"][-1]["status"] == "delivered"


def test_pi_gets_no_message_in_its_trust_dialog_or_its_search_box(lab):
    project = Setting("project", PIS, files={"{work}/.pi/settings.json": {}})
    pane = launch(lab, "pi-1.10", project)
    lab.wait_state(pane, "blocked", reason="trust", timeout=60)
    lab.trust(pane)
    check_send(lab, pane)
    ctrl_shift_f = "\x1b[102;6u"
    lab.tmux("send-keys", "-t", pane, "-l", ctrl_shift_f)
    lab.wait_text(pane, "Find in transcript")

    lab.cli("send", pane, "SAY for-main", check=False)

    assert lab.json("outbox")["messages"][-1]["reason"] == "unknown_screen"
    lab.keys(pane, "Escape")
    wait_for(lambda: "SAY for-main" in lab.prompts(), 30, lambda: lab.screen(pane))


@pytest.mark.parametrize(
    ("agent", "usual", "moved", "variables"),
    [
        ("gemini", ".gemini", "moved/.gemini", {"GEMINI_CLI_HOME": "moved"}),
        *((pi, ".pi/agent", "moved/pi", {"PI_CODING_AGENT_DIR": "moved/pi"}) for pi in PIS),
        (
            "opencode",
            ".config/opencode",
            "moved/opencode",
            {"XDG_CONFIG_HOME": "moved", "XDG_DATA_HOME": "data"},
        ),
    ],
    ids=["gemini", *PIS, "opencode"],
)
def test_record_is_found_wherever_the_files_go(lab, agent, usual, moved, variables):
    env = {name: str(lab.home / folder) for name, folder in variables.items()}
    lab.load()
    (lab.home / "moved").mkdir()
    (lab.home / usual).rename(lab.home / moved)
    lab.cli("hooks", "install", kind_of(agent), env=env)
    pane = lab.window()
    lab.type(pane, " ".join([*map("=".join, env.items()), agent]))
    lab.wait_state(pane, "idle", timeout=60)

    check_send(lab, pane)

    wait_for(lambda: lab.agent(pane)["tokens"]["total"], explain=lambda: lab.agent(pane))
    check_interrupt(lab, pane)
    check_stop(lab, pane)
