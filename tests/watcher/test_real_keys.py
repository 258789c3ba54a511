"""Claude Code and Codex in vim mode, and with keys that the user has changed."""

from harness import wait_for
from harness.lab import CODEXES
from harness.settings import (
    Setting,
    begin_turn,
    cases,
    check_all,
    check_held,
    check_send,
    check_stop,
    start,
    write,
)

CLAUDE = ["claude"]
SETTINGS, BINDINGS = ".claude/settings.json", ".claude/keybindings.json"
CONFIG = ".codex/config.toml"


def chat(**contexts):
    return {"bindings": [{"context": name, "bindings": keys} for name, keys in contexts.items()]}


def claude_keys(name, keys, **others):
    return Setting(name, CLAUDE, files={BINDINGS: chat(Chat=keys, **others)})


def codex_keys(name, text, agents=CODEXES):
    return Setting(name, agents, files={CONFIG: f"[tui.keymap]\n{text}\n"})


def enter_insert_mode(lab, pane):
    def is_inserting():
        return "INSERT" in lab.screen(pane).upper()

    if not is_inserting():
        lab.keys(pane, "i")
    wait_for(is_inserting, explain=lambda: lab.screen(pane))


@cases(
    Setting("vim", CLAUDE, files={SETTINGS: {"editorMode": "vim"}}),
    Setting("vim", CODEXES, files={CONFIG: "[tui]\nvim_mode_default = true\n"}),
)
def test_interrupt_in_insert_mode_ends_the_turn(lab, agent, setting):
    pane = start(lab, agent, setting)
    lab.prompt(pane, "SLOW 90")
    wait_for(lab.prompts, 20)
    lab.wait_state(pane, "running")
    if agent == "claude":
        lab.wait_text(pane, "tokens)")
    enter_insert_mode(lab, pane)

    assert lab.json("interrupt", pane)["interrupted"]

    lab.wait_state(pane, "idle")
    assert "INSERT" not in lab.screen(pane).upper()
    assert "edit previous message" not in lab.screen(pane)
    if lab.json("explain", pane)["evidence"]["reading"]["composer"] == "draft":
        # An agent hands back a prompt that has had no output.
        lab.keys(pane, "C-c")
    check_send(lab, pane, "dd:wq")
    check_stop(lab, pane)


@cases(
    claude_keys("meta-enter", {"enter": "chat:newline", "meta+enter": "chat:submit"}),
    claude_keys("shift-enter", {"Return": "chat:newline", "shift+enter": "chat:submit"}),
    claude_keys("ctrl-q-cancels", {"escape": None, "ctrl+q": "chat:cancel"}),
    claude_keys("no-escape", {"escape": "chat:stash"}),
    claude_keys("no-ctrl-c", {"ctrl+c": "chat:stash"}),
    codex_keys("queue", 'composer.queue = "alt-q"\nchat.interrupt_turn = "f12"'),
    codex_keys("swapped", 'composer.queue = "enter"\ncomposer.submit = "tab"', ["codex-embedded"]),
    codex_keys("no-queue", 'global.queue = []\nglobal.submit = "Ctrl-Enter"', ["codex-0.144"]),
)
def test_users_own_keys_are_used(lab, agent, setting):
    check_all(lab, agent, setting)


def test_message_waits_for_a_submit_key_and_then_goes_by_itself(lab):
    pane = start(lab, "claude", Setting("default", CLAUDE))
    write(lab, BINDINGS, chat(Chat={"enter": "chat:newline"}))
    wait_for(lambda: "chat:submit" in (lab.agent(pane)["warning"] or ""))
    check_held(lab, pane, "keybindings.json leaves no key that submits")

    (lab.home / BINDINGS).unlink()

    wait_for(lambda: lab.prompts() == ["SAY held-text"], 20, lambda: lab.screen(pane))
    lab.wait_state(pane, "complete", warning=None)


@cases(
    claude_keys("no-keys", {"escape": "chat:stash"}, Global={"ctrl+c": None}),
    codex_keys("no-keys", "chat.interrupt_turn = []", ["codex-daemon"]),
)
def test_with_no_interrupt_key_nothing_is_pressed_and_stop_signals(lab, agent, setting):
    pane = start(lab, agent, setting)
    begin_turn(lab, pane)

    error = lab.json("interrupt", pane, check=False)

    assert error["error_detail"]["code"] == "blocked"
    assert "no key that" in error["error"]
    assert lab.agent(pane)["state"] == "running"
    check_stop(lab, pane)
