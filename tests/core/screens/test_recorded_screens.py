"""The shipped profiles against recorded screens, and against variations of them."""

import csv
import re
from dataclasses import replace

import pytest
import tomli

from harness import ROOT
from tmux_agents.agents.screen_rules import parse
from tmux_agents.core.screens.classify import classify, last_reply
from tmux_agents.core.screens.reading import View
from tmux_agents.core.text import width
from tmux_agents.ui.record.labels import LABELS

SCREENS = ROOT / "tests/recordings/screens"
RULES = {
    kind: parse(tomli.loads((ROOT / f"conf/agents/{kind}.toml").read_text("utf-8"))["screen"])
    for kind in ("claude", "cline", "codex", "copilot", "gemini", "opencode", "pi", "qwen")
}
ROWS = {
    row["path"]: row
    for row in csv.DictReader(
        (SCREENS / "index.tsv").read_text("utf-8").splitlines(),
        delimiter="\t",
        quoting=csv.QUOTE_NONE,
    )
}
CLAUDE, OLD_CODEX, CODEX = "claude/2.1.358/", "codex/0.144.6/", "codex/0.177.3/"
DRAFT_AFTER_AN_ERROR = "pi/1.10.0/draft--one-line--120x40.ansi"


def view(path):
    row = ROWS[path]
    x, y = row["cursor"].split(",")
    visible = {"": None, "0": False, "1": True}[row["cursor_visible"]]
    return View((SCREENS / path).read_text("utf-8"), row["title"], (int(x), int(y)), visible)


def rules(path):
    return RULES[path.split("/")[0]]


def read(path, **changes):
    return classify(rules(path), replace(view(path), **changes))


def edited(path, old, new, **changes):
    screen = view(path).screen
    assert old in screen
    return read(path, screen=screen.replace(old, new), **changes)


def matching(pattern):
    paths = [path for path in ROWS if re.search(pattern, path)]
    assert paths, pattern
    return paths


def misread(paths, reader):
    wrong = {}
    for path in paths:
        label, reading = ROWS[path]["label"], reader(path)
        ready = LABELS[label].ready and "daemon-killed" not in path
        states = LABELS[label].states
        if label == "draft":
            states = ("error",) if path == DRAFT_AFTER_AN_ERROR else ("idle",)
        if reading.state not in states or reading.ready != ready:
            wrong[path] = reading
    return wrong


def test_every_screen_is_read_as_labelled():
    assert misread(ROWS, read) == {}


def test_the_cursor_is_not_needed():
    assert misread(ROWS, lambda path: read(path, cursor=None, cursor_visible=None)) == {}


def test_the_title_is_needed_only_where_codex_shows_nothing_else():
    paths = ROWS.keys() - matching(f"{OLD_CODEX}running--streaming|{CODEX}starting--mcp")
    assert misread(paths, lambda path: read(path, title="")) == {}


def test_empty_rows_under_the_screen_change_nothing():
    for path in ROWS:
        assert read(path, screen=view(path).screen + "\n" * 200) == read(path), path


@pytest.mark.parametrize("prompt", ["❯ ", "$ ", "~/work\n❯ ", "› ", "me@host:~$ ls"])
def test_a_shell_prompt_under_leftovers_takes_no_message(prompt):
    for path in ROWS:
        screen = f"{view(path).screen.rstrip()}\n\x1b[0m{prompt}\n"
        reading = read(path, screen=screen)
        assert not reading.ready, path
        assert reading.composer == "absent", path


def test_a_stale_title_does_not_hide_a_dialog():
    assert misread(matching("codex.*blocked--"), lambda path: read(path, title="⠋ work")) == {}


@pytest.mark.parametrize(
    ("pattern", "reason"),
    [
        ("blocked--(shell-permission|permission-|approval|plan|trap-plan|inline)", "permission"),
        ("blocked--question", "question"),
        ("blocked--(trust|hooks|bypass)", "trust"),
        ("blocked--update", "update_menu"),
        ("blocked--(model|effort)", "model_menu"),
        ("blocked--sign-in", "sign_in"),
        ("blocked--(resume|auto-mode|task-still|cost|config|status|daemon|open|loop)", "dialog"),
        ("idle--goal-paused", "goal"),
    ],
)
def test_the_reason_is_named(pattern, reason):
    assert {read(path).reason for path in matching(pattern)} == {reason}


def test_viewers_name_their_rule():
    assert all(read(path).rule for path in matching("overlay--"))


def test_a_provisional_composer_is_starting():
    assert {read(path).state for path in matching("codex.*starting--")} == {"starting"}


@pytest.mark.parametrize(
    ("pattern", "ending"),
    [
        ("idle--(fresh|placeholder|cleared|update-banner|vim-named)|running--", None),
        ("idle--(after-turn|after-approved|long-reply|trap|quotes|vim-normal)", "finished"),
        ("idle--.*(interrupt|denied|refused|declined|goal-paused)", "interrupted"),
        ("/error--", "failed"),
    ],
)
def test_the_last_turn_says_how_it_ended(pattern, ending):
    assert {path for path in matching(pattern) if read(path).ending != ending} == set()


@pytest.mark.parametrize(
    ("pattern", "draft"),
    [
        ("claude.*draft--(one-line|cursor-at-start)", "fix the failing test"),
        ("claude.*draft--multi-line", "fix the failing test\n1. Yes\n2. No"),
        ("claude.*draft--blank-first-line", "\n\nthird"),
        ("claude.*draft--one-letter", "x"),
        ("claude.*draft--paste-chip", "[Pasted text #1 +12 lines]"),
        ("claude.*running--with-draft", "SAY next"),
        ("codex.*draft--blank-first-line", "\n\nthird line\n1. Yes, proceed (y)"),
        ("codex.*draft--large-paste", "[Pasted Content 2000 chars]"),
        ("codex.*draft--slash-popup", "/mo"),
        ("codex.*running--with-draft", "SAY second"),
        ("(claude|codex).*draft--shell-mode|opencode.*shell-mode", ""),
        ("(gemini|pi|opencode)/.*draft--(one-line|truecolor)", "half a thought"),
        ("(gemini|pi)/.*draft--multi-line", "first\n\nthird"),
    ],
)
def test_the_draft_is_what_was_typed(pattern, draft):
    readings = [read(path) for path in matching(pattern)]
    assert {(each.composer, each.draft) for each in readings} == {("draft", draft)}


def test_an_empty_composer_is_on_the_cursors_row():
    for path in matching("idle--"):
        assert read(path).composer_row == view(path).cursor[1], path


@pytest.mark.parametrize("style", ["2", "90", "38;5;8", "38:5:8"])
def test_a_suggestion_is_no_draft(style):
    assert edited(f"{CLAUDE}idle--after-turn--80x24.ansi", "[0;2m\x1b[39m", f"[0;{style}m").ready
    assert edited(f"{CODEX}idle--after-turn--80x24.ansi", "[2mAsk", f"[{style}mAsk").ready


@pytest.mark.parametrize("frame", "·✢*✳✶✻✽✦◐⠋+")
def test_any_spinner_frame_means_running(frame):
    path = f"{CLAUDE}running--vim-named-statusline--80x24.ansi"
    assert edited(path, "✢", frame).state == "running"


def test_a_reply_cannot_imitate_another_screen():
    for path in (f"{CLAUDE}idle--after-turn--120x40.ansi", f"{CODEX}idle--after-turn--120x40.ansi"):
        end = "\x1b[39m next" if "claude" in path else "\x1b[49mhello there"
        for quoted in matching("--80x24"):
            text = re.sub(r"\x1b\[[\d;]*m", "", view(quoted).screen).replace("\n", "\n  ")
            reading = edited(path, end, f"{end}\n  {text.rstrip()}")
            assert (reading.state, reading.ending) == ("idle", "finished"), (path, quoted)


def test_a_hidden_cursor_means_codex_takes_no_message():
    assert not read(f"{CODEX}idle--after-turn--80x24.ansi", cursor_visible=False).ready


@pytest.mark.parametrize(
    ("path", "old"),
    [
        (f"{CLAUDE}error--api-refused--80x24.ansi", "API Error: 400 scripted failure"),
        (f"{CODEX}error--http-429--60x24.ansi", "exceeded retry limit"),
    ],
)
def test_a_usage_limit_is_named(path, old):
    reading = edited(path, old, "You've hit your usage limit")
    assert (reading.state, reading.reason, reading.ending) == ("error", "usage_limit", "failed")


@pytest.mark.parametrize("agent", [CLAUDE, OLD_CODEX, CODEX])
def test_the_last_turn_changes_with_the_turn_but_not_with_size_or_draft(agent):
    short = matching(f"{agent}(idle--after-turn--(48|60|200)|draft--(like-a-menu|one-letter))")
    long = matching(f"{agent}idle--long-reply")
    assert len({read(path).last_turn for path in short}) == 1
    assert len({read(path).last_turn for path in long}) == 1
    assert read(short[0]).last_turn != read(long[0]).last_turn


def test_the_same_reply_to_another_prompt_is_another_turn():
    path = f"{OLD_CODEX}idle--after-turn--60x24.ansi"
    assert edited(path, "SAY hi", "greet me").last_turn != read(path).last_turn


@pytest.mark.parametrize(
    ("pattern", "reply"),
    [
        ("idle--after-turn--(48|60|200)", "hi"),
        ("idle--long-reply--84", " ".join(f"word{n}" for n in range(95))),
        ("idle--vim-normal", "tick " * 16 + "finished"),
        ("idle--(fresh|cleared)|error--http|blocked--trust", None),
    ],
)
def test_the_last_reply_is_cut_from_the_screen(pattern, reply):
    for path in matching(pattern):
        cut = last_reply(rules(path), view(path))
        assert (cut and cut.replace("\n", " ")) == reply, path


def test_a_sidebar_is_no_part_of_the_conversation():
    path = f"{CODEX}idle--sidebar--120x24.ansi"
    assert last_reply(rules(path), view(path)) == "second"
    assert read(f"{CODEX}draft--sidebar--120x24.ansi").draft == "SAY second"
    assert edited(path, "Ready ", "Error ").last_turn == read(path).last_turn


def test_a_cursor_in_the_sidebar_takes_no_message():
    assert not read(f"{CODEX}idle--sidebar--120x24.ansi", cursor=(11, 3)).ready


def test_the_cursor_moves_with_the_crop():
    path = f"{CODEX}idle--sidebar--120x24.ansi"
    assert edited(path, "Ask Codex to do anything", "").ready
    assert not edited(path, "Ask Codex to do anything", "", cursor=(42, 20)).ready


def test_a_half_drawn_session_list_is_not_running():
    title = view(f"{CLAUDE}overlay--session-list--30x6.ansi").title
    assert {read(path, title=title).state for path in matching("claude.*running--")} == {"unknown"}


def test_a_viewer_says_nothing_about_the_turn():
    assert {(read(path).last_turn, read(path).ending) for path in matching("overlay--")} == {
        ("", None)
    }


def test_a_panel_on_the_right_is_no_part_of_the_conversation():
    path = "opencode/1.19.5/draft--collapsed-paste--120x40.ansi"
    rows = view(path).screen.split("\n")
    gaps = [122 - width(re.sub(r"\x1b\[[\d;]*m", "", row)) for row in rows]
    screen = "\n".join(f"{row}{' ' * gap}panel" for row, gap in zip(rows, gaps, strict=True))
    assert read(path, screen=screen) == read(path)


@pytest.mark.parametrize(
    ("agent", "indent"), [("gemini/0.72.0", 2), ("pi/0.73.1", 1), ("opencode/1.19.5", 5)]
)
def test_a_reply_cannot_imitate_a_dialog_or_a_spinner(agent, indent):
    path, newline = f"{agent}/idle--after-turn--120x40.ansi", "\n" + " " * indent
    for quoted in matching(f"{agent}/.*--80x24"):
        text = re.sub(r"\x1b\[[\d;]*m", "", view(quoted).screen).rstrip()
        reading = edited(path, " done", f" done\n{text}".replace("\n", newline), cursor=None)
        assert (reading.state, reading.ready) == ("idle", True), quoted


def test_only_a_subagent_or_a_side_thread_is_another_view():
    others = [path for path in ROWS if read(path).other_view]

    assert others == matching("--other-view-")
