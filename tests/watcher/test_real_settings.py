"""Claude Code and Codex with settings that change their looks, permissions, names or files."""

import os
import shutil

import psutil
import pytest

from harness import wait_for
from harness.lab import CODEXES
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

CLAUDE, EMBEDDED = ["claude"], ["codex-0.144", "codex-embedded"]
SETTINGS, CONFIG = ".claude/settings.json", ".codex/config.toml"
SUGGESTIONS = {"CLAUDE_CODE_ENABLE_PROMPT_SUGGESTION": "1"}
STATUS_LINE = {"type": "command", "command": "printf 'my status\\nsecond row'"}
# As root, Claude Code skips permissions only when it is told that it is in a sandbox.
MAY_SKIP = {
    "env": {"IS_SANDBOX": "1"},
    "files": {SETTINGS: {"skipDangerousModePermissionPrompt": True}},
}
YOLO = 'approval_policy = "never"\nsandbox_mode = "danger-full-access"\n'
SKIP, AUTO, ASK = ({"permissions": level} for level in ("skip", "auto", "ask"))


def claude(name, env=(), **settings):
    return Setting(name, CLAUDE, env=dict(env), files={SETTINGS: settings})


def tui(name, text, agents=EMBEDDED):
    return Setting(name, agents, files={CONFIG: f"[tui]\n{text}\n"})


@cases(
    *(
        claude(theme, SUGGESTIONS, theme=theme)
        for theme in ("light", "dark-ansi", "light-ansi", "dark-daltonized", "light-daltonized")
    ),
    claude("no-color", {"NO_COLOR": "1", **SUGGESTIONS}),
    claude("force-color-0", {"FORCE_COLOR": "0", **SUGGESTIONS}),
    claude("16-colours", {"FORCE_COLOR": "1", "TERM": "screen", **SUGGESTIONS}),
    claude("truecolor", {"FORCE_COLOR": "3", "CLAUDE_CODE_TMUX_TRUECOLOR": "1", **SUGGESTIONS}),
    claude("dumb-terminal", {"TERM": "dumb", **SUGGESTIONS}),
    claude("native-cursor", {"CLAUDE_CODE_ACCESSIBILITY": "1", "NO_COLOR": "1", **SUGGESTIONS}),
    claude("reduced-motion", prefersReducedMotion=True),
    claude("status-line", statusLine=STATUS_LINE),
    claude("spinner-verbs", spinnerVerbs={"mode": "replace", "verbs": ["Hard at work"]}),
    claude("bare-bones", {"NO_COLOR": "1"}, prefersReducedMotion=True, statusLine=STATUS_LINE),
    claude("no-durations", showTurnDuration=False, spinnerTipsEnabled=False, verbose=True),
    claude("inline", tui="default"),
    claude("no-alternate-screen", {"CLAUDE_CODE_DISABLE_ALTERNATE_SCREEN": "1"}),
    claude("no-title", {"CLAUDE_CODE_DISABLE_TERMINAL_TITLE": "1"}),
    claude(
        "no-agent-view", {"NO_COLOR": "1", "CLAUDE_CODE_DISABLE_AGENT_VIEW": "1", **SUGGESTIONS}
    ),
    claude(
        "hidden-vim-mode", editorMode="vim", statusLine=STATUS_LINE | {"hideVimModeIndicator": True}
    ),
    Setting("bare", CLAUDE, ["--bare"]),
    Setting(
        "safe-mode",
        CLAUDE,
        ["--safe-mode"],
        files={
            ".claude/keybindings.json": {
                "bindings": [{"context": "Chat", "bindings": {"enter": "chat:newline"}}]
            }
        },
    ),
    Setting("no-color", CODEXES, env={"NO_COLOR": "1"}),
    Setting("16-colours", EMBEDDED, env={"TERM": "screen"}),
    Setting("truecolor", EMBEDDED, env={"COLORTERM": "truecolor"}),
    Setting("inline", ["codex-daemon"], ["--no-alt-screen"]),
    tui("light-theme", 'theme = "github"\nstatus_line_use_colors = false'),
    tui("no-animations", "animations = false", CODEXES),
    tui("no-title", "terminal_title = []", CODEXES),
    tui("own-title", 'terminal_title = ["project-name", "run-state", "activity"]', CODEXES),
    tui("no-status-line", "status_line = []", CODEXES),
    tui("own-status-line", 'status_line = ["git-branch", "context-remaining"]'),
    tui("alternate-screen", 'alternate_screen = "always"', ["codex-0.144"]),
    tui("no-fullscreen", "fullscreen_transcript = false", ["codex-embedded"]),
    tui("raw-output", "raw_output_mode = true"),
    tui("no-paste-burst", "disable_paste_burst = true\nshow_tooltips = false", ["codex-embedded"]),
)
def test_agent_is_read_and_driven_however_it_looks(lab, agent, setting):
    check_all(lab, agent, setting)


@cases(
    tui("no-animations", "animations = false"),
    tui("no-title", "terminal_title = []", ["codex-0.144"]),
)
def test_streaming_reply_is_interrupted_without_a_spinning_title(lab, agent, setting):
    pane = start(lab, agent, setting)
    lab.cli("send", pane, "SLOW 24")
    lab.wait_text(pane, "line 2", 30)
    lab.wait_state(pane, "running")

    assert lab.json("interrupt", pane)["interrupted"]

    lab.wait_text(pane, "Conversation interrupted")
    assert lab.model.events("turn_end") == []


def test_without_colours_a_suggestion_is_no_draft_but_a_draft_is(lab):
    pane = start(lab, "claude", claude("no-color", {"NO_COLOR": "1", **SUGGESTIONS}))
    lab.wait_text(pane, 'Try "')
    check_send(lab, pane, "one")
    check_send(lab, pane, "two")
    lab.wait_text(pane, "run the tests")
    check_send(lab, pane, "three")

    lab.tmux.paste(pane, "my own words")
    lab.wait_text(pane, "my own words")
    lab.keys(pane, "Home")
    wait_for(lambda: lab.format("#{cursor_x}", pane) == "2")
    lab.cli("send", pane, "SAY four", check=False)

    message = lab.json("outbox")["messages"][-1]
    assert (message["status"], message["reason"]) == ("held", "draft")


def test_without_colours_the_hint_of_a_commands_arguments_is_no_draft(lab):
    pane = start(lab, "claude", claude("no-color", {"NO_COLOR": "1"}))
    check_send(lab, pane, "one")

    assert lab.json("send", pane, "--command", "/compact")["message"]["status"] == "delivered"

    lab.wait_text(pane, "Compacted")
    check_send(lab, pane, "two")


def test_feedback_survey_hides_no_turn_and_takes_no_message(lab):
    program = "env -u CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC CLAUDE_FORCE_DISPLAY_SURVEY=1 claude"
    setting = Setting(
        "survey",
        CLAUDE,
        ["SLOW 90"],
        program=program,
        files={SETTINGS: {"statusLine": STATUS_LINE}},
    )
    pane = launch(lab, "claude", setting)
    lab.wait_text(pane, "0: Dismiss", 60)
    lab.wait_text(pane, "tokens)")
    reading = lab.json("explain", pane)["evidence"]["reading"]
    assert (reading["state"], reading["ready"]) == ("running", False)

    assert lab.json("interrupt", pane)["interrupted"]
    lab.cli("send", pane, "2")

    wait_for(lambda: lab.prompts()[-1] == "2", explain=lambda: lab.screen(pane))


@cases(
    Setting("flag", CLAUDE, ["--ax-screen-reader"]),
    claude("variable", {"CLAUDE_AX_SCREEN_READER": "1"}),
    claude("setting", axScreenReader=True),
)
def test_screen_reader_mode_has_a_badge_and_gets_no_keys(lab, agent, setting):
    pane = start(lab, agent, setting)
    lab.wait_text(pane, "manual mode on")
    lab.prompt(pane, "SLOW 90")
    lab.wait_state(pane, "running")

    check_held(lab, pane, "screen reader mode")
    assert "screen reader mode" in lab.json("interrupt", pane, check=False)["error"]
    check_stop(lab, pane)


@cases(
    Setting(
        "profile", EMBEDDED, ["-p", "yolo"], files={".codex/yolo.config.toml": YOLO}, listed=SKIP
    ),
    Setting("project", CODEXES, files={"{work}/.codex/config.toml": YOLO}, listed=SKIP),
    Setting(
        "flag-and-config",
        EMBEDDED,
        ["-a", "never"],
        files={CONFIG: 'sandbox_mode = "danger-full-access"\n'},
        listed=SKIP,
    ),
    Setting(
        "named-permissions",
        EMBEDDED,
        files={CONFIG: 'approval_policy = "never"\ndefault_permissions = ":danger-full-access"\n'},
        listed=SKIP,
    ),
    Setting(
        "flag-over-profile",
        ["codex-embedded"],
        ["-p", "yolo", "-a", "on-request"],
        files={".codex/yolo.config.toml": YOLO},
        listed=ASK,
    ),
    Setting(
        "settings-flag",
        CLAUDE,
        ["--settings", '{"permissions": {"defaultMode": "bypassPermissions"}}'],
        listed=SKIP,
        **MAY_SKIP,
    ),
    Setting(
        "project",
        CLAUDE,
        files={"{work}/.claude/settings.json": {"permissions": {"defaultMode": "acceptEdits"}}},
        listed=AUTO,
    ),
    Setting(
        "ignored-project",
        CLAUDE,
        files={
            "{work}/.claude/settings.json": {"permissions": {"defaultMode": "bypassPermissions"}}
        },
        listed=ASK,
    ),
    Setting("no-user-settings", CLAUDE, ["--setting-sources", "project"], listed=AUTO),
)
def test_permissions_before_the_first_turn_are_those_that_it_then_has(lab, agent, setting):
    pane = start(lab, agent, setting)
    check_send(lab, pane)
    lab.wait_state(pane, "complete", **setting.listed)
    check_interrupt(lab, pane)
    check_stop(lab, pane)


@pytest.mark.parametrize("agent", EMBEDDED)
def test_conversation_resumed_under_a_profile_that_skips_is_not_said_to_ask(lab, agent):
    pane = lab.ready(agent)
    check_send(lab, pane)
    conversation = lab.wait_state(pane, "complete", **ASK)["conversation_id"]
    check_stop(lab, pane)

    arguments = ["resume", conversation, "-p", "yolo"]
    files, listed = {".codex/yolo.config.toml": YOLO}, {"conversation_id": conversation, **SKIP}
    pane = start(lab, agent, Setting("resumed", [agent], arguments, files=files, listed=listed))

    check_send(lab, pane, "again")
    # 0.177 keeps the permissions that the conversation had, which only a turn can show.
    lab.wait_state(pane, "complete", **(SKIP if agent == "codex-0.144" else ASK))


def test_resume_keeps_the_profile_that_gave_the_permissions(lab):
    setting = Setting("profile", EMBEDDED, ["-p", "yolo"], files={".codex/yolo.config.toml": YOLO})
    pane = start(lab, "codex-embedded", setting)
    check_send(lab, pane)
    check_stop(lab, pane)

    resumed = lab.json("resume", "codex-1")["agent"]

    resumed = lab.wait_state(resumed["pane"], "idle", timeout=60, **SKIP)
    assert "-p yolo" in " ".join(psutil.Process(resumed["pid"]).cmdline())


def test_shift_tab_changes_claudes_permissions_at_once(lab):
    setting = Setting("may-skip", CLAUDE, ["--allow-dangerously-skip-permissions"], **MAY_SKIP)
    pane = start(lab, "claude", setting)
    check_send(lab, pane)

    for level in ("auto", "ask", "skip"):
        lab.keys(pane, "BTab")
        lab.wait_state(pane, "complete", permissions=level)


@pytest.mark.parametrize("agent", CODEXES)
def test_permissions_command_changes_codexs_permissions_at_once(lab, agent):
    pane = start(lab, agent, Setting("default", [agent], listed=ASK))
    lab.cli("send", pane, "--command", "/permissions")
    lab.wait_text(pane, "3. Full Access")
    lab.keys(pane, "3")
    lab.wait_text(pane, "Yes, continue anyway")
    lab.keys(pane, "Enter")

    lab.wait_state(pane, "idle", **SKIP)
    check_send(lab, pane)
    lab.wait_state(pane, "complete", **SKIP)


@pytest.mark.parametrize("agent", CODEXES)
def test_vim_mode_that_is_turned_on_later_is_followed(lab, agent):
    pane = lab.ready(agent)
    lab.cli("send", pane, "--command", "/vim")
    wait_for(lambda: any(mode in lab.screen(pane).upper() for mode in ("INSERT", "NORMAL")))
    begin_turn(lab, pane)
    if "INSERT" not in lab.screen(pane).upper():
        lab.keys(pane, "i")
    wait_for(lambda: "INSERT" in lab.screen(pane).upper())

    assert lab.json("interrupt", pane)["interrupted"]

    lab.wait_state(pane, "idle")
    check_stop(lab, pane)


def test_claude_that_is_named_for_its_version_has_a_badge(lab):
    program = lab.home / ".local/share/claude/versions/2.1.358"
    program.parent.mkdir(parents=True)
    program.symlink_to(os.path.realpath(shutil.which("claude", path=lab.env["PATH"])))
    setting = Setting("versions", CLAUDE, program=str(program), listed={"kind": "claude"})
    check_all(lab, "claude", setting)


@cases(
    Setting("config-dir", CLAUDE, env={"CLAUDE_CONFIG_DIR": "{home}/moved"}),
    Setting("home", CODEXES, env={"CODEX_HOME": "{home}/moved"}),
    Setting(
        "sqlite-home",
        ["codex-0.144", "codex-daemon"],
        files={CONFIG: 'sqlite_home = "{home}/db"\n[history]\npersistence = "none"\n'},
    ),
    Setting("other-directory", CODEXES, ["-C", "{work}/sub"], files={"{work}/sub/file": ""}),
)
def test_record_is_found_wherever_the_files_go(lab, agent, setting):
    if setting.env:
        (lab.home / f".{agent.partition('-')[0]}").rename(lab.home / "moved")
        shutil.copy(lab.home / ".claude.json", lab.home / "moved")
    pane = start(lab, agent, setting)

    check_send(lab, pane)

    wait_for(lambda: lab.agent(pane)["tokens"]["total"], explain=lambda: lab.agent(pane))
    assert lab.cli("read", pane).stdout.strip() == "arrived"
    check_interrupt(lab, pane)
    check_stop(lab, pane)
