"""The board's page of an agent's diff, and comments on it."""

import re
import shutil

import pytest

from harness import board, reviewing, wait_for
from harness.reviewing import CART, begin_comment, comment, open_diff, send

OPENING = "Please address these review comments on your changes.\n\n"


@pytest.fixture
def work(server):
    work = reviewing.changed_worktree(server)
    reviewing.start_in(server, work)
    return work


def sent(server):
    messages = server.json("outbox")["messages"]
    return [server.request("message_text", {"id": e["id"]})["answer"]["text"] for e in messages]


@pytest.mark.main_flow
def test_comments_outlast_the_popup_follow_their_lines_and_go_as_one_message(server, work):
    terminal = open_diff(server)
    terminal.wait_text("fake-1: 2 files, +3 −1 since main")
    comment(terminal, "+second", "say more")
    comment(terminal, "-    return price", "keep this")
    begin_comment(terminal, "+first", "half typ")
    terminal.wait_text("┃ half typ")
    server.tmux("display-popup", "-C")
    board.wait_gone(terminal, "half typ")

    terminal.keys("C-b", "B")
    terminal.wait_text(board.OPEN, 30)
    terminal.keys("d")
    terminal.wait_text("This comment is unfinished")
    terminal.text("ced\r")
    terminal.wait_text("┃ half typed")
    work.write("notes.txt", "new\nnewer\nfirst\nsecond\n")
    send(terminal, 3)

    terminal.wait_text("Put 3 comments in the outbox of fake-1.")
    [message] = sent(server)
    assert message == (
        f"{OPENING}cart.py:3 (removed; numbered as in the old file)\n> -    return price\n"
        "keep this\n\n"
        "notes.txt:3\n> +first\nhalf typed\n\n"
        "notes.txt:4\n> +second\nsay more"
    )
    board.wait_gone(terminal, "┃")


@pytest.mark.slow
def test_comments_are_edited_deleted_and_put_on_a_range_and_unfinished_ones_stay(server, work):
    terminal = open_diff(server, 80, 40)
    comment(terminal, "+first", "wrong")
    comment(terminal, "+second", "one")
    board.click(terminal, "┃ wrong")
    board.press(terminal, "x delete")
    board.press(terminal, "y delete it")
    board.wait_gone(terminal, "wrong")
    comment(terminal, "┃ one", "\ntwo")
    terminal.wait_text("┃ two")
    begin_comment(terminal, "┃ two", " oops")
    terminal.keys("Escape")
    board.press(terminal, "x delete")
    board.press(terminal, "u undo the edit")
    board.wait_gone(terminal, "oops")
    board.click(terminal, "price = sum")
    terminal.keys("v")
    terminal.wait_text("v end range")
    terminal.text("jjjjjcall this\r")
    terminal.wait_text("┃ lines 2-3")
    begin_comment(terminal, "+first", "not yet")
    terminal.keys("Escape")

    send(terminal, 2)

    terminal.wait_text("Kept 1 unfinished comment.")
    [message] = sent(server)
    assert message == (
        f"{OPENING}cart.py:2-3\n>      price = sum(items)\n> -    return price\n"
        "> +    return price * 2\nall this\n\nnotes.txt:2\n> +second\none\ntwo"
    )
    assert "┃ not yet" in terminal.screen()


@pytest.mark.slow
def test_two_boards_share_the_comments_and_send_them_once(server, work):
    one, other = open_diff(server), open_diff(server)
    comment(one, "+first", "from one")
    comment(other, "price * 2", "from the other")
    for terminal in (one, other):
        board.wait_ready(terminal, "Ctrl-S send 2")

    one.keys("C-s")
    other.keys("C-s")

    for terminal in (one, other):
        board.wait_gone(terminal, "┃")
        board.wait_gone(terminal, "Sending")
    [message] = sent(server)
    assert "from one" in message
    assert "from the other" in message


@pytest.mark.slow
def test_comments_stay_when_the_outbox_refuses_or_the_agent_has_exited(server, work):
    terminal = open_diff(server)
    begin_comment(terminal, "+first", "")
    for _ in range(27):
        terminal.paste("long " * 2000)
    terminal.keys("Enter")
    send(terminal, 1)
    terminal.wait_text("The comments are kept: a message holds at most 256 KiB", 30)

    server.cli("stop", "fake-1")
    server.cli("sidecar", "restart")
    terminal.keys("Escape")
    terminal.wait_text("r resume")
    terminal.keys("d")
    send(terminal, 1)

    terminal.wait_text("fake-1 has exited. Resume it first")
    assert sent(server) == []
    assert "1 comment" in terminal.screen()


@pytest.mark.slow
def test_sentence_typed_at_the_page_deletes_sends_and_closes_nothing(server, work):
    terminal = open_diff(server)
    comment(terminal, "+first", "stay")
    board.click(terminal, "┃ stay")
    board.wait_ready(terminal, "Ctrl-S send 1")

    terminal.keys(*"Sorry,xyq", "Enter")
    terminal.paste("xy")

    terminal.wait_text("Ignored the paste")
    assert "┃ stay" in terminal.screen()
    assert sent(server) == []


@pytest.mark.slow
def test_files_hunks_matches_and_long_lines_are_reached_in_thirty_columns(server, work):
    work.write("cart.py", CART + "".join(f"row{n}\n" for n in range(99)) + "x" * 200 + "needle\n")
    work.write("z\x1b[2J", b"\x1b[31mred\xff\n")
    terminal = open_diff(server, 30, 24)

    def press(*keys, shows):
        assert shows not in terminal.screen()
        terminal.keys(*keys)
        terminal.wait_text(shows)

    press("Tab", shows="+second")
    terminal.wait_text(r"+\x1b[31mred\udcff")
    press("[", shows="def total")
    press("NPage", shows="row20")
    last = max(map(int, re.findall(r"row(\d+)", terminal.screen())))
    board.click(terminal, "row20", 65)
    terminal.wait_text(f"row{last + 3}")
    press("/", *"NEEDLE", "Enter", shows="xneedle")
    press(*["Left"] * 40, shows="+row98")
    press("f", shows="+2 −0      notes.txt")
    board.click(terminal, "+2 −0      notes.txt")
    terminal.wait_text("+second")
    work.write("notes.txt", "first\nreloaded\n")
    board.wait_ready(terminal, "? help")
    press("r", shows="+reloaded")
    press("?", shows="─ Keys")


@pytest.mark.slow
def test_page_says_why_it_has_no_diff(server):
    work = reviewing.changed_worktree(server)
    reviewing.start_in(server, work.at(server.work))
    reviewing.start_in(server, work.at(server.work / "shop"))
    terminal = board.open_popup(server)
    said = []

    for move in ("Home", "End"):
        terminal.keys(move, "d")
        terminal.wait_text("r reload")
        board.wait_gone(terminal, "Reading the diff")
        terminal.keys("j", "Tab", "NPage", "Right", "f", "n", ">", "v", "c", "C-s")
        terminal.wait_text("No comment is ready")
        said.append(terminal.screen())
        terminal.keys("Escape")
        wait_for(lambda: "q quit" in terminal.screen(), explain=terminal.screen)

    assert "no git checkout" in "".join(said)
    assert "No changes since HEAD." in "".join(said)


@pytest.mark.slow
def test_worktree_is_discarded_brought_back_with_its_comments_and_merged_from_the_page(
    server, work
):
    work("add", "notes.txt")
    work("commit", "-qm", "notes")
    terminal = open_diff(server, 120)
    comment(terminal, "+first", "for later")

    board.press(terminal, "X discard")
    board.press(terminal, "y discard it")
    terminal.wait_text("Discarded fix.", 30)
    board.press(terminal, "U undo")
    terminal.wait_text("Brought back fix.", 30)
    board.press(terminal, "d diff")
    terminal.wait_text("┃ for later")

    board.press(terminal, "M merge")
    board.press(terminal, "s squash")
    wait_for((server.work / "shop/notes.txt").exists, 30, terminal.screen)


@pytest.mark.slow
def test_double_click_on_cancel_sends_nothing(server, work):
    terminal = open_diff(server)
    comment(terminal, "+second", "not sure yet")
    board.click(terminal, "not sure yet")
    board.press(terminal, "x delete")
    terminal.wait_text("n cancel")
    board.let_buttons_settle()

    board.click(terminal, "cancel", times=2)

    terminal.wait_text("Ignored the click")
    assert sent(server) == []


@pytest.mark.slow
def test_comments_that_a_dying_board_left_behind_are_not_sent_twice(server, work, tmp_path):
    terminal = open_diff(server)
    comment(terminal, "+second", "once")
    [folder] = server.folder.glob("**/tmux-agents/comments")
    shutil.copytree(folder, tmp_path / "left")
    send(terminal, 1)
    board.wait_gone(terminal, "┃ once")

    shutil.copytree(tmp_path / "left", folder, dirs_exist_ok=True)
    send(terminal, 1)

    board.wait_gone(terminal, "┃ once")
    assert len(sent(server)) == 1
