"""Cursor, Kiro and Antigravity, on screens that are written from descriptions of them."""

from pathlib import Path

import pytest

from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.action_rules import SendRules
from tmux_agents.core.identify import invocation
from tmux_agents.core.message import Message, to_type
from tmux_agents.core.screens.classify import classify, last_reply
from tmux_agents.core.screens.reading import View
from tmux_agents.core.turn_count import TurnCount
from tmux_agents.features.menu.entries import FIXED
from tmux_agents.features.messages.composer_text import goes_by_file

PROFILES = load_profiles(Path("/nonexistent"))[0]
KINDS = ("cursor", "kiro", "agy")
RULE = "─" * 60
CODE = "/home/u/.local/share/cursor-agent/versions/1/index.js"
FOLLOW_UP = "\x1b[7mA\x1b[0;2mdd a follow-up\x1b[0m"
ASK = " ask a question or describe a task"


def cursor(above="  Done.", text=FOLLOW_UP):
    return f"{above}\n\n  → {text}\n\n  Auto\n  ~/shop\n"


def agy(above="", text="", footer="? for shortcuts"):
    return f"{above}\n{RULE}\n> {text}\n{RULE}\n{footer}      Some Model\n"


def agy_dialog(question):
    return f"{RULE}\n{question}\n> 1. Yes\n  2. No\n\n  ↑/↓ Navigate\nesc to cancel\n"


def kiro(last, above="> hello\n\n  Hi."):
    return f"{above}\n\n{RULE}\nKiro · auto\n\n{last}\n"


SCREENS = [
    ("cursor", cursor(), "ready"),
    ("cursor", cursor(text="\x1b[7mA\x1b[0mdd a follow-up"), "ready"),
    ("cursor", cursor(text="\x1b[7mP\x1b[0;2mlan, search, build anything\x1b[0m"), "ready"),
    ("cursor", cursor("  It said ctrl+c to stop, and Run this command?"), "ready"),
    ("cursor", cursor(text="half a thought"), "idle"),
    ("cursor", cursor(text="Add a follow-up"), "idle"),
    ("cursor", cursor(text="Plan, search"), "idle"),
    ("cursor", cursor(text="\n    second line"), "idle"),
    ("cursor", cursor(text=f"{FOLLOW_UP}      ctrl+c to stop"), "running"),
    ("cursor", cursor("  ⬡ Generating."), "running"),
    ("cursor", cursor("  ⠰⠳ Thinking"), "running"),
    ("cursor", cursor("  next thing\n  enter send now"), "running"),
    ("cursor", " Run this command?\n  → Run (once) (y)\n    Skip (esc or n)\n", "permission"),
    ("cursor", " Write to this file?\n  → Proceed\n    Reject\n", "permission"),
    ("cursor", cursor() + "$ \n", "unknown"),
    ("kiro", kiro(ASK), "ready"),
    ("kiro", "Hi.\n\nkiro> \n", "ready"),
    ("kiro", "Hi.\n\n> \n", "ready"),
    ("kiro", "Hi.\n\n> half a thought\n", "idle"),
    ("kiro", kiro(" half a thought"), "idle"),
    ("kiro", kiro(" Kiro is working"), "running"),
    ("kiro", " shell requires approval\n > Yes, single permission\n   No\n", "permission"),
    ("kiro", "Allow this action? [y/n/t]:\n\n> \n", "permission"),
    ("kiro", kiro(ASK) + "$ \n", "unknown"),
    ("agy", agy(), "ready"),
    ("agy", agy("> hi\n\n▸ Thought for 2s\n  Greeting\n\n  Press esc to cancel."), "ready"),
    ("agy", agy(text="half a thought"), "idle"),
    ("agy", agy(text="\n  second line"), "idle"),
    ("agy", agy("> hi", footer="esc to cancel"), "running"),
    ("agy", agy("> hi", footer="Press up to edit queued messages"), "running"),
    ("agy", agy("> hi\n\n⣾ Working\n  Tip: wait\n"), "running"),
    ("agy", agy_dialog("Do you want to proceed?"), "permission"),
    ("agy", agy_dialog("Do you trust the contents of this project?"), "trust"),
    ("agy", agy_dialog("Something new?"), "dialog"),
    ("agy", "⚠ Approval Required\nRun it? [y/n]\n", "permission"),
    ("agy", agy() + "$ \n", "unknown"),
    *((kind, "Something else\n", "unknown") for kind in KINDS),
]


@pytest.mark.parametrize(("kind", "screen", "expected"), SCREENS)
def test_screen_is_read_and_only_an_empty_composer_at_rest_is_ready(kind, screen, expected):
    reading = classify(PROFILES[kind].screen, View(screen))
    assert ("ready" if reading.ready else reading.reason or reading.state) == expected


def test_agy_reply_leaves_out_tools_thoughts_and_tips():
    turn = "> hi\n\n● Read(a)\n▸ Thought for 2s\n  Greeting\n\n  One.\n\n  Two.\n  Tip: rest\n"
    assert last_reply(PROFILES["agy"].screen, View(agy(turn))) == "One.\n\nTwo."


def test_agy_reply_has_the_text_on_both_sides_of_a_tool_call():
    turn = "> hi\n\n  One.\n\n● Read(a)\n  ⎿ 2 lines\n▸ Thought for 2s\n  Greeting\n\n  Two.\n"
    assert last_reply(PROFILES["agy"].screen, View(agy(turn))) == "One.\n\nTwo."


TURN = "> hi\n\n  Hello.\n\n"


@pytest.mark.parametrize(
    ("screen", "history", "is_new"),
    [
        (agy(TURN * 3), 10, True),
        (agy(TURN * 2), 14, True),
        (agy(TURN), 14, False),
        (agy(TURN * 2), 0, False),
        (agy(TURN * 2 + "  Tip: rest\n"), 10, False),
        (agy(TURN * 2, text="a draft"), 50, False),
        (agy(TURN * 6), None, False),
    ],
    ids=["below", "full pane", "scrolled", "history cleared", "tip", "redrawn", "resized"],
)
def test_same_turn_again_is_new_only_further_down_the_history(screen, history, is_new):
    count, seen = TurnCount(), set()
    for text, lines in ((agy(TURN * 2), 10), (screen, history)):
        reading = classify(PROFILES["agy"].screen, View(text))
        count = count.after(reading, lines or 0, steady=lines is not None, interrupting=False)
        seen.add(count.applied_to(reading).last_turn)
    assert len(seen) == 1 + is_new


def test_agy_error_fails_the_turn():
    assert classify(PROFILES["agy"].screen, View(agy("> hi\n\nError: quota"))).state == "error"


@pytest.mark.parametrize(
    ("argv", "expected"),
    [
        (["cursor-agent"], ["cursor"]),
        (["/home/u/.local/bin/agent", "--use-system-ca", CODE], ["cursor"]),
        (["node", CODE], ["cursor"]),
        (["agent", CODE, "login"], []),
        (["cursor-agent", "-p", "hi"], []),
        (["agent"], []),
        (["/usr/bin/agent", "--config", "/src/cursor-agent/a.yml"], []),
        (["cursor", "."], []),
        (["bash", "/usr/bin/cursor", "."], []),
        (["kiro-cli", "chat"], ["kiro"]),
        (["kiro-cli-chat", "chat"], ["kiro"]),
        (["kiro-cli", "login"], []),
        (["zsh (kiro-cli-term)"], []),
        (["zsh", "(kiro-cli-term)"], []),
        (["agy", "-i", "models"], ["agy"]),
        (["agy", "models"], []),
    ],
)
def test_only_the_interactive_program_is_an_agent(argv, expected):
    called = invocation(argv)
    rules = {kind: profile.process for kind, profile in PROFILES.items()}
    assert [
        k for k, r in rules.items() if called.is_of(r) and not called.is_headless(r)
    ] == expected


def test_they_are_marked_unverified():
    assert [PROFILES[kind].verified for kind in (*KINDS, "codex")] == [False, False, False, True]


def test_menu_keys_clash_with_nothing():
    keys = [profile.launch.key for profile in PROFILES.values() if profile.launch.key]
    keys += [key for _, key, _ in FIXED.values()]
    assert len(keys) == len(set(keys))
    assert {PROFILES[kind].launch.key for kind in KINDS}.isdisjoint("gjkq")


@pytest.mark.parametrize(
    ("text", "by_file"),
    [("a" * 500, False), ("a" * 501, True), ("é" * 251, True), ("a\nb", False), ("a\n \nb", True)],
)
def test_long_text_or_a_blank_line_goes_by_file(text, by_file):
    assert {goes_by_file(PROFILES[kind].send, text) for kind in KINDS} == {by_file}
    assert not goes_by_file(SendRules(), text)


def test_pointer_to_a_file_keeps_the_senders_label():
    message = Message("m", "a", "agy-1", "lead", 0, sender_id="b", file="/state/m.md")
    assert to_type(message, "long") == "[from lead] Read and follow /state/m.md "
