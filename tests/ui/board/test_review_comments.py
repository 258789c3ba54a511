"""Where a comment is after its file has changed, how it is worded, and how it is kept."""

import difflib
import json
import os
import stat
from dataclasses import replace

import pytest

from harness.repositories import new_repository, scratch_environment
from tmux_agents.features.worktrees.changes import ChangedFile, Changes
from tmux_agents.host.git import RECORD_FILE, checkout_of
from tmux_agents.ui.board.review.anchor import Anchor
from tmux_agents.ui.board.review.comments import Comment, Comments, delete_orphans
from tmux_agents.ui.board.review.document import Document, anchor_of
from tmux_agents.ui.board.review.drawing import draw_row
from tmux_agents.ui.board.review.message import review_message
from tmux_agents.ui.board.review.viewport import Viewport
from tmux_agents.ui.diff.patch_lines import patch_lines

LONG = "total=sum(prices)*rate"


def document(old, new, path="f", renamed_from=None):
    """Each word is a line."""
    before, after = ([f"{word}\n" for word in text.split(" ") if word] for text in (old, new))
    patch = "".join(difflib.unified_diff(before, after))
    return Document(
        Changes([ChangedFile(path, 0, 0, renamed_from, patch=patch)] * bool(patch), "m")
    )


def comment_on(shown, first, count=1):
    """`first` counts the lines of the file that the page shows, from 1."""
    rows = [row for row in shown.rows([], 80) if row.number]
    return Comment(anchor_of(rows[first - 1 : first - 1 + count]), "why?")


def message(shown, *comments):
    return review_message(shown.placed(comments), "/r", "/r").split("\n\n", 1)[1]


@pytest.mark.parametrize(
    ("then", "line", "now", "wanted"),
    [
        ("a b c", 2, "x y a b c", 4),
        ("a b c", 2, "x y a b w", 4),
        ("a } c", 2, "x y z } w", None),
        (f"a {LONG} c", 2, f"x y z {LONG} w", 4),
        ("a b c", 2, "a\r b\r c\r", 2),
        ("a b c", 2, "a B c", None),
        ("a b c", 2, "", None),
        ("a } b } c", 4, "x y a } b } c", 6),
        # The other `}` is now at its number.
        ("a } b } c", 4, "x y a } b c", None),
        ("a } b } c", 2, "b } c", None),
        # Nothing says which copy is the original.
        ("x b y", 2, "p x b y x b y", None),
        ("} } } } } } } } }", 5, "} } } } } } } } }", 5),
    ],
)
def test_comment_follows_its_line_or_is_outdated_but_never_moves_to_another(
    then, line, now, wanted
):
    comment = comment_on(document("", then), line)

    assert document("", now).placed([comment])[0].start == wanted


def test_message_has_each_place_and_quote_in_the_order_of_the_page():
    shown = document("a b c d", "a B c")
    removed, span, last = comment_on(shown, 2), comment_on(shown, 2, 3), comment_on(shown, 5)
    whole = Comment(Anchor("f"), "rename it")

    assert message(shown, last, span, removed, whole).split("\n\n") == [
        "f (the whole file)\nrename it",
        "f:2 (removed; numbered as in the old file)\n> -b\nwhy?",
        "f:2-3\n> -b\n> +B\n>  c\nwhy?",
        "f:4 (removed; numbered as in the old file)\n> -d\nwhy?",
    ]
    assert "relative to /r." in review_message(shown.placed([last]), "/r", "/r/src")


def test_comment_on_a_removed_line_is_outdated_once_the_line_is_back():
    comment = comment_on(document("a b c", "a c"), 2)

    assert document("a b c", "x a c").placed([comment])[0].start == 2
    assert document("a b c", "a b c d").placed([comment])[0].start is None


def test_comment_follows_a_renamed_file():
    comment = comment_on(document("a", "a b"), 2)

    assert message(document("a", "x a b", "g", "f"), comment) == "g:3\n> +b\nwhy?"


@pytest.mark.parametrize("now", ["a x", "a"])
def test_outdated_comment_is_shown_and_sent_with_its_old_quote(now):
    comment, shown = comment_on(document("a", "a b"), 2), document("a", now)

    assert [row.text for row in shown.rows([comment], 80)][:4] == [
        *("f", "outdated, was line 2", "+b", "why?")
    ]
    assert message(shown, comment) == (
        "f (outdated: the quote was at line 2, and the diff has changed since)\n> +b\nwhy?"
    )


def test_long_quotes_are_cut_and_odd_bytes_are_spelled_out():
    shown = document("", " ".join(["\x1b[2J\udcff", "x" * 9000, *map(str, range(98))]), "a\nb")

    lines = message(shown, comment_on(shown, 1, 100)).split("\n")

    assert lines[:3] == [r"a\nb:1-100", r"> +\x1b[2J\udcff", f"> +{'x' * 399}…"]
    assert lines[-4:] == ["> +35", "> … 61 more lines …", "> +97", "why?"]


def test_carriage_returns_show_only_where_the_line_ends_differ():
    def texts(body):
        return [line.text for line in patch_lines(f"@@ -1 +1 @@\n{body}") if line.number]

    assert texts("-a\r\n+b\r\n+c\n\\ No newline at end of file\n") == ["a", "b", "c"]
    assert texts("-a\n+a\r\n") == ["a", "a\r"]
    assert texts("--- a\n+++ b\n") == ["-- a", "++ b"]


@pytest.mark.parametrize("width", [28, 100])
@pytest.mark.parametrize("letter", ["x", "日"])
def test_every_part_of_a_long_line_can_be_scrolled_into_sight(width, letter):
    line = "".join(f"{letter * 5}{chr(0x391 + number)}" for number in range(50))
    view, seen = Viewport(), set()
    view.fit(width, 10)
    view.show(document("", line).rows([], width))

    for _ in range(100):
        drawn = draw_row(view.rows[-1], width, view.left, chosen=False, sought="")
        assert drawn.cell_len <= width
        seen |= set(drawn.plain)
        view.shift(1)

    assert seen >= set(line)


def test_range_stays_inside_its_hunk_and_a_reload_keeps_the_chosen_line():
    view, same = Viewport(), "1 2 3 4 5 6 7 8"
    view.show(document(same, f"a {same} b").rows([], 80))
    view.search("2", 1)
    view.mark = view.index
    ends = []
    for index in (99, 0):
        view.go_to(index)
        ends.append(view.row.text)
    assert ends == ["3", "a"]

    view.show(document(same, f"x y z a {same} b").rows([], 80))
    assert view.row.text == "a"

    view.show(document(same, f"x y z A {same} b").rows([], 80))
    assert view.row.text == "A"


def test_page_that_has_grown_is_filled_with_rows():
    view = Viewport()
    view.show(document("", " ".join("x" * 50)).rows([], 80))
    view.go_to(99)
    view.fit(80, 3)

    view.fit(80, 20)

    assert len(view.in_sight) >= 19
    assert view.index in view.in_sight


def comments_at(root):
    return Comments(root, None)


def test_two_boards_keep_each_others_comments_and_edits(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path))
    one, other = comments_at("/r"), comments_at("/r")
    first, second = comment_on(document("", "\udcff"), 1), Comment(Anchor("g"), "second")
    one.keep(first, first)
    other.keep(second, second)
    assert one.all() == [first, second]

    one.keep(replace(first, text="mine"), first)
    other.keep(replace(first, text="yours"), first)
    other.drop(first)

    assert [each.text for each in one.all()] == ["mine", "second", "yours"]
    assert comments_at("/elsewhere").all() == []
    assert {stat.S_IMODE(path.stat().st_mode) for path in tmp_path.rglob("*")} == {0o600, 0o700}


def test_comments_stay_with_their_worktree_and_go_long_after_it(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / "state"))
    repo = new_repository(tmp_path / "shop", scratch_environment(tmp_path))
    checkout, comment = checkout_of(str(repo.worktree("fix").path)), Comment(Anchor("g"), "old")

    def made_at(moment):
        record = {"repository": str(repo.path), "branch": "fix", "made_at": moment}
        repo.write(f".git/worktrees/fix/{RECORD_FILE}", json.dumps(record))
        return Comments(checkout.root, checkout.made_at)

    def weeks_pass():
        for path in (tmp_path / "state").rglob("*"):
            os.utime(path, (0, 0))
        delete_orphans()

    first = made_at(1)
    first.keep(comment, comment)
    weeks_pass()
    assert made_at(2).all() == []
    delete_orphans()
    delete_orphans()
    assert made_at(1).all() == [comment]
    weeks_pass()
    made_at(2)
    delete_orphans()
    assert first.all() == [comment]
    weeks_pass()
    assert list((tmp_path / "state").glob("*/comments/*")) == []
