"""Telling an agent behind ssh from what only looks like one."""

import csv
from dataclasses import replace

import pytest

from harness import RECORDINGS
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.screens.classify import classify
from tmux_agents.core.screens.reading import View
from tmux_agents.core.screens.remote import gateway_in, read_remote, recognised, without_escapes
from tmux_agents.core.screens.screen import Screen

SCREENS = RECORDINGS / "screens"
KINDS = {kind: each.screen for kind, each in load_profiles(SCREENS)[0].items()}
ROWS = list(csv.DictReader((SCREENS / "index.tsv").read_text().splitlines(), delimiter="\t"))
RECORDED = ("claude", "cline", "codex", "copilot", "gemini", "opencode", "pi", "qwen")

# The cursor stands after a prompt sign, in the text field of a question.
LIKE_A_SHELL = "copilot/1.0.102/blocked--question-other--80x24.ansi"


def views(kind, *labels):
    for row in ROWS:
        if row["path"].startswith(f"{kind}/") and row["label"] in labels:
            cursor = tuple(map(int, row["cursor"].split(","))) if row["cursor"] else None
            visible = {"1": True, "0": False}.get(row["cursor_visible"])
            text = (SCREENS / row["path"]).read_text()
            yield row["path"], View(text, row["title"], cursor, visible)


@pytest.mark.parametrize("kind", RECORDED)
def test_recorded_screens_are_their_own_agents_or_nobodys(kind):
    found = []
    for path, view in views(kind, "idle", "running", "blocked", "draft", "error"):
        found.append(recognised(KINDS, view))
        assert found[-1] in (kind, None), path
        local = classify(KINDS[kind], view)
        if path == LIKE_A_SHELL:
            assert read_remote(KINDS[kind], view).state == "unknown"
        elif local.source != "title" or local.composer != "absent":
            assert read_remote(KINDS[kind], view) == local, path
    assert found.count(kind) > 0.6 * len(found)


@pytest.mark.parametrize("kind", ["claude", "codex"])
def test_what_a_dead_agent_leaves_is_nobodys(kind):
    for path, view in views(kind, "exited"):
        assert (recognised(KINDS, view), read_remote(KINDS[kind], view).rule) == (None, None), path


@pytest.mark.parametrize("kind", RECORDED)
@pytest.mark.parametrize(
    ("prompt", "cursor_shows"),
    [("me@far:~$ ", True), ("  ~/src \u276f ", False), (" ➜  src ", True)],
)
def test_printed_screen_above_a_prompt_is_nobodys(kind, prompt, cursor_shows):
    for path, view in list(views(kind, "idle", "running", "blocked"))[::3]:
        rows = view.screen.split("\n")[: Screen(view.screen).text.count("\n") + 1]
        screen = "\n".join([*rows, f"\x1b[0m{prompt}"])
        view = View(screen, view.title, (len(prompt), len(rows)), cursor_shows)  # noqa: PLW2901
        assert (recognised(KINDS, view), read_remote(KINDS[kind], view).rule) == (None, None), path


def test_prompt_inside_a_killed_turn_is_no_dialog():
    rule = "─" * 60
    screen = f"{rule}\n\u276f Killed\n$ {rule}\n  ⏸ manual mode on · esc to interrupt\n"
    assert read_remote(KINDS["claude"], View(screen, "✳ Claude Code", (2, 2), False)).rule is None


def test_prompt_above_a_whole_composer_is_nobodys():
    rule = "─" * 60
    screen = f"me@far:~$ \n\n{rule}\n\u276f \n{rule}\n  ⏸ manual mode on · ? for shortcuts\n"
    alive = View(screen, "✳ Claude Code", (2, 3), True)
    assert read_remote(KINDS["claude"], alive).ready
    assert read_remote(KINDS["claude"], replace(alive, cursor=(10, 0))).rule is None


def test_no_line_of_a_message_is_an_escape_to_ssh():
    assert without_escapes("~.a\n~~~\n~/src ~.\n~#") == " ~.a\n ~~~\n~/src ~.\n ~#"


def test_screen_that_two_profiles_claim_is_nobodys():
    view = next(view for _, view in views("pi", "idle") if recognised(KINDS, view))
    assert recognised(KINDS, replace(view, title=f"[mosh] {view.title}")) == "pi"
    assert recognised({**KINDS, "fork": KINDS["pi"]}, view) is None


@pytest.mark.parametrize(
    ("command", "gateway"),
    [
        ("/usr/bin/ssh -t host claude", "ssh"),
        ("sudo -E docker compose exec dev claude", "docker"),
        ("mosh host -- claude", "mosh"),
        ("claude --add-dir ssh", None),
        ("docker logs -f dev", None),
    ],
)
def test_command_that_leads_elsewhere(command, gateway):
    assert gateway_in(command.split()) == gateway
