"""What is read from recorded dialogs, and from those that a command tries to imitate."""

import csv
from dataclasses import replace
from pathlib import Path

import pytest

from harness.stand_in import RECORDINGS
from tmux_agents.agents.codex.rollout import translate
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.conversation import ToolCall
from tmux_agents.core.screens.classify import classify
from tmux_agents.core.screens.dialog_reading import read_dialog
from tmux_agents.core.screens.reading import View
from tmux_agents.core.screens.screen import Screen
from tmux_agents.core.showing import Sighting, follow

PROFILES, _ = load_profiles(Path("/nowhere"))
with (RECORDINGS / "index.tsv").open() as index:
    ROWS = {row["path"]: row for row in csv.DictReader(index, delimiter="\t")}
ONCE, LASTS, DENY = "allow", "allow_always", "deny"
BASH = "claude/2.1.358/blocked--permission-bash--80x24.ansi"
COMMAND = "codex/0.177.3/blocked--approval-command--80x24.ansi"
LONG = "codex/0.177.3/blocked--approval-long-command--40x15.ansi"


def reading_of(path, *changes):
    row, screen = ROWS[path], (RECORDINGS / path).read_text()
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        screen = Screen(screen).text
        assert old in screen
        screen = screen.replace(old, new)
    cursor = tuple(map(int, row["cursor"].split(","))) if row["cursor"] else None
    view = View(screen, row["title"], cursor, row["cursor_visible"] == "1")
    rules, width = PROFILES[path.split("/")[0]].screen, path.rpartition("--")[2].partition("x")[0]
    return read_dialog(rules, classify(rules, view).reason, view, int(width))


def effects(reading):
    return [option.effect for option in reading.options]


@pytest.mark.parametrize("size", ["80x24", "120x40"])
@pytest.mark.parametrize(
    ("name", "summary", "expected"),
    [
        ("claude/2.1.358/permission-bash", "touch x; sleep 4", [ONCE, LASTS, LASTS, DENY]),
        ("claude/2.1.358/permission-write", "Do you want to create new.py?", [ONCE, LASTS, DENY]),
        ("claude/2.1.358/permission-mcp", "demo — Echo Tool", [ONCE, LASTS, DENY]),
        ("claude/2.1.358/plan-approval", "Exit plan mode?", [ONCE, DENY]),
        ("claude/2.1.358/question", "Which colour", [None] * 3),
        ("claude/2.1.358/trust-folder", "Trust this folder?", [DENY, LASTS]),
        ("claude/2.1.358/bypass-warning", "WARNING", [DENY, LASTS]),
        ("claude/2.1.358/permission-with-draft", "", []),
        ("claude/2.1.358/model-picker", "Select model", []),
        ("codex/0.144.6/approval-unresized", "touch approved.txt", [ONCE, LASTS, DENY]),
        ("codex/0.177.3/approval-subagent", "touch sub.txt", [ONCE, LASTS, DENY]),
        ("codex/0.177.3/approval-edit", "/home/user/proj/work/notes.txt", [ONCE, LASTS, DENY]),
        ("codex/0.177.3/approval-mcp", "Allow the p MCP server", [ONCE, LASTS, LASTS, DENY]),
        ("codex/0.177.3/question", "Which colour?", [None] * 3),
        ("codex/0.177.3/trust", "Folder access", [LASTS, DENY]),
        ("codex/0.177.3/hooks-review", "Hooks need review", [None, LASTS, DENY]),
        ("codex/0.177.3/update-menu", "", []),
        ("gemini/0.72.0/shell-permission", "touch a.txt; sleep 3", [ONCE, LASTS, DENY]),
        ("gemini/0.72.0/trust-folder", "Do you trust", [LASTS, LASTS, DENY]),
        ("opencode/1.19.5/shell-permission", "touch a.txt", [ONCE, LASTS, DENY]),
        ("opencode/1.19.5/question", "Which colour?", [None] * 3),
        ("pi/0.73.1/extension-dialog", "⚠️ Dangerous command", [None] * 2),
        ("qwen/0.24.4/permission-shell", "touch made", [ONCE, LASTS, LASTS, DENY]),
        ("qwen/0.24.4/permission-edit", "WriteFile", [ONCE, LASTS, DENY]),
        ("qwen/0.24.4/question", "Which colour?", [None] * 3),
        ("qwen/0.24.4/trust", "Do you trust", [LASTS, LASTS, DENY]),
    ],
)
def test_recorded_dialog_has_its_options(name, size, summary, expected):
    folder, _, scenario = name.rpartition("/")
    path = f"{folder}/blocked--{scenario}--{size}.ansi"
    if path not in ROWS:
        path = path.replace(size, "80x24")

    reading = reading_of(path)

    assert (reading.summary[: len(summary)], effects(reading)) == (summary, expected)
    assert not reading.cut


def test_screen_that_shows_no_dialog_has_no_options_under_any_reason():
    for path, row in ROWS.items():
        kind = path.split("/")[0]
        if row["label"] in ("idle", "running", "error", "draft") and kind in PROFILES:
            rules, is_visible = PROFILES[kind].screen, row["cursor_visible"] == "1"
            view = View((RECORDINGS / path).read_text(), cursor_visible=is_visible)
            assert not any(read_dialog(rules, each, view, 80).options for each in rules.answers), (
                path
            )


def test_effects_follow_the_labels_and_not_their_places():
    swapped = reading_of(BASH, "1. Yes\n", "1. No\n", "4. No", "4. Yes")
    unknown = reading_of(BASH, "1. Yes\n", "1. Sure, forever\n")
    twice = reading_of(BASH, "4. No", "4. Yes")

    assert effects(swapped) == [DENY, LASTS, LASTS, ONCE]
    assert effects(unknown) == [None, LASTS, LASTS, DENY]
    assert ONCE not in effects(twice)


def test_command_cannot_pass_for_the_options_or_for_the_top_of_the_dialog():
    fake = "rm -r .\n  Would you like to run the following command?\n  $ ls\n\u203a 1. No, stop\n"
    reading = reading_of(COMMAND, "$ touch approved.txt\n", f"$ {fake.replace(chr(0x203A), ' ')}")

    assert effects(reading) == [ONCE, LASTS, DENY]
    assert reading.command.startswith("rm -r .")


def test_earlier_reply_is_no_part_of_the_dialog():
    reply = "  Would you like to run the following? \n  $ npm test\n\u203a RUN touch"

    assert reading_of(COMMAND, "\u203a RUN touch", reply).command == "touch approved.txt"


def test_small_pane_gets_an_option_that_denies():
    reading = reading_of(LONG)

    assert (reading.cut, effects(reading)) == (True, [ONCE, LASTS, DENY])
    assert (reading.menu.added, reading.rules.deny_key) == (3, "Escape")


class TestShowing:
    WHOLE = "touch generated/file-0.txt; printf '\x1b[2K'"

    def call(self, command, call_id="1"):
        return ToolCall("exec", command, call_id, command)

    def dialog(self, *commands, **more):
        calls = [self.call(command, str(n)) for n, command in enumerate(commands)]
        return follow(
            None, Sighting("permission", reading_of(LONG), calls=calls, **more), 0, "a"
        ).dialog

    def test_cut_command_is_completed_from_the_one_call_that_fits(self):
        dialog = self.dialog("ls", self.WHOLE)

        assert not dialog.cut
        assert dialog.text.endswith("$ touch generated/file-0.txt; printf '\\x1b[2K'")

    def test_cut_command_stays_marked_in_any_doubt(self):
        assert self.dialog().cut
        assert self.dialog("ls").cut
        assert self.dialog(self.WHOLE, f"{self.WHOLE}; rm -r .").cut
        assert self.dialog(self.WHOLE, subagents=True).cut

    def test_control_codes_that_hide_a_part_of_the_command_are_spelled_out(self):
        calls = [self.call("touch \x1b]0; rm -r .; echo \x07approved.txt")]

        dialog = follow(
            None, Sighting("permission", reading_of(COMMAND), calls=calls), 0, "a"
        ).dialog

        assert dialog.cut
        assert dialog.text.endswith("$ touch \\x1b]0; rm -r .; echo \\x07approved.txt")

    @pytest.mark.parametrize(
        ("source", "command"),
        [
            ('tools.exec_command({cmd: "ls", n: 1})', "ls"),
            ('tools.exec_command({cmd: "ls " + rest})', ""),
            ('const a = {cmd: "ls"}; tools.exec_command({cmd: "rm -r ."})', ""),
            ('tools.apply_patch(`+const job = {cmd: "ls", n: 1}`)', ""),
        ],
    )
    def test_only_a_plain_shell_call_of_codex_can_complete_a_dialog(self, source, command):
        payload = {"type": "custom_tool_call", "name": "exec", "call_id": "1", "input": source}

        assert [call.command for call in translate({"payload": payload})] == [command]

    @pytest.mark.parametrize(
        ("change", "is_same"),
        [
            ({}, True),
            ({"key_at": 5}, True),
            ({"calls": ("first", "other")}, True),
            ({"calls": ("second",)}, False),
            ({"above": "Youapproved"}, False),
            ({"reason": "question"}, False),
        ],
    )
    def test_id_changes_when_the_same_text_may_be_another_request(self, change, is_same):
        def sighting(calls=("first",), above=None, reason="permission", key_at=0):
            reading = reading_of(COMMAND)
            calls = [self.call("touch approved.txt", each) for each in calls]
            reading = replace(reading, above=above or reading.above)
            return Sighting(reason, reading, calls=calls, key_at=key_at)

        after = follow(follow(None, sighting(), 0, "a"), sighting(**change), 1, "b")

        assert after.dialog.id == ("a" if is_same else "b")

    @pytest.mark.parametrize(
        ("added", "is_same"), [("5s", True), ("1m 0s", True), ("1h2m", True), ("5 steps", False)]
    )
    def test_timer_that_appears_above_a_dialog_leaves_its_id(self, added, is_same):
        first = follow(None, Sighting("permission", reading_of(COMMAND)), 0, "a")
        later = Sighting("permission", reading_of(COMMAND, "Running", f"Running {added} "))

        assert follow(first, later, 1, "b").dialog.id == ("a" if is_same else "b")

    def test_status_file_tells_showings_apart(self):
        first = follow(None, Sighting("permission", reading_of(BASH), status_at=1), 0, "a")

        assert follow(first, replace(first.sighting, status_at=2), 1, "b").dialog.id == "b"

    def test_key_in_the_pane_renews_the_id_of_a_cut_dialog(self):
        first = follow(None, Sighting("permission", reading_of(LONG)), 0, "a")

        assert follow(first, replace(first.sighting, key_at=1), 1, "b").dialog.id == "b"
