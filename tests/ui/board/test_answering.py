"""Answering dialogs from the board. The stand-ins log every key that reaches them."""

import os
import signal

import psutil
import pytest

from harness import board, menu, wait_for
from harness.asker import Asker


def asking(server, *commands):
    asker = Asker(server)
    asker.ask(*commands)
    return asker


def wait_answers(asker, terminal, *answers):
    __tracebackhide__ = True
    wait_for(lambda: asker.answers() == list(answers), 20, lambda: (asker.log(), terminal.screen()))


def deny_and_expect_no_other_key(asker, terminal, command):
    __tracebackhide__ = True
    board.press(terminal, "n deny")
    wait_answers(asker, terminal, ("deny", command))
    assert len(asker.keys()) == 1


def process_of_board(server):
    return next(each for each in server.processes() if "board" in each.cmdline())


@pytest.mark.main_flow
def test_each_answer_moves_on_to_the_next_blocked_agent(loaded):
    Asker(loaded)
    askers = [asking(loaded, f"make {what}") for what in ("one", "two", "three")]
    terminal = board.open_popup(loaded)
    terminal.wait_text("2 LASTS Yes, and don't ask again")

    for what, hint, key in (("one", "y allow", "y"), ("two", "n deny", "n"), ("three", "1-9", "2")):
        terminal.wait_text(f"$ make {what}")
        board.press(terminal, hint, key)

    wait_answers(askers[2], terminal, ("allow_always", "make three"))
    assert [each.answers() for each in askers[:2]] == [
        [("allow", "make one")],
        [("deny", "make two")],
    ]
    board.wait_rows(terminal, "codex-2 idle", "codex-3 idle", ">codex-4 idle", "codex-1 idle")


@pytest.mark.slow
def test_json_has_the_dialog(loaded):
    dialog = Asker(loaded).ask("make")

    assert loaded.json("board")["agents"][0]["dialog"] == dialog


@pytest.mark.slow
def test_popup_over_the_agents_own_pane_answers_it_and_not_one_that_has_waited_longer(loaded):
    asking(loaded, "rm -r other")
    asker = asking(loaded, "make")
    loaded.tmux("select-window", "-t", asker.pane)
    terminal = board.open_popup(loaded)

    board.press(terminal, "y allow")

    wait_answers(asker, terminal, ("allow", "make"))


def test_key_typed_ahead_of_the_board_is_ignored(loaded):
    asker = asking(loaded, "rm -r ahead")
    terminal = loaded.attach()

    terminal.text(f"clear; {loaded.launcher} board\ny")

    terminal.wait_text("Ignored y: the view had just changed", 30)
    deny_and_expect_no_other_key(asker, terminal, "rm -r ahead")


@pytest.mark.slow
def test_key_that_waited_while_the_board_was_held_up_does_not_answer_the_next_dialog(loaded):
    asker = asking(loaded, "ls")
    terminal = loaded.attach()
    # tmux would continue a process of its own, and a shell with job control would take over.
    terminal.text(f"clear; set +m; {loaded.launcher} board\n")
    board.wait_ready(terminal, "y allow")
    held_up = process_of_board(loaded)
    os.kill(held_up.pid, signal.SIGSTOP)
    wait_for(lambda: held_up.status() == psutil.STATUS_STOPPED)

    asker.ask("rm -r unseen")
    terminal.keys("y")
    os.kill(held_up.pid, signal.SIGCONT)

    terminal.wait_text("$ rm -r unseen")
    deny_and_expect_no_other_key(asker, terminal, "rm -r unseen")


@pytest.mark.every_tmux
@pytest.mark.parametrize("brackets", [True, False])
def test_pasted_text_answers_nothing(loaded, brackets):
    asker = asking(loaded, "make")
    terminal = board.open_popup(loaded)
    board.wait_ready(terminal, "y allow")

    (terminal.paste if brackets else terminal.text)("y1y")

    terminal.wait_text("Ignored")
    deny_and_expect_no_other_key(asker, terminal, "make")


@pytest.mark.slow
def test_y_after_an_ignored_x_allows_nothing(loaded):
    Asker(loaded).ask("other")
    asker = asking(loaded, "make")
    terminal = board.open_popup(loaded)
    terminal.text("jx")
    board.wait_ready(terminal, "x stop the chosen")

    terminal.keys("y")

    deny_and_expect_no_other_key(asker, terminal, "make")


def test_dialog_that_is_not_on_the_screen_is_not_answered(loaded):
    asker = asking(loaded, "make")
    terminal = board.open_popup(loaded)
    terminal.keys("Enter")
    terminal.wait_text(": details")
    board.wait_ready(terminal, "x stop")

    terminal.keys("y")

    terminal.wait_text("Its dialog is not on the screen")
    terminal.keys("Escape")
    deny_and_expect_no_other_key(asker, terminal, "make")


@pytest.mark.slow
def test_long_command_scrolls_at_30_columns_and_a_click_answers(loaded):
    command = " ".join(f"step-{number}" for number in range(60))
    asker = Asker(loaded)
    asker.order(ask=[command])
    terminal = board.open_in_pane(loaded, 30, 24)
    terminal.wait_text("more lines")
    assert "step-59" not in terminal.screen()

    terminal.text("l" * 9)
    terminal.wait_text("step-59")
    board.wait_ready(terminal, "y allow")
    board.click(terminal, "3 deny")

    wait_answers(asker, terminal, ("deny", command))


@pytest.mark.slow
def test_denial_with_a_text_posts_that_text(loaded):
    asker = asking(loaded, "make")
    terminal = board.open_popup(loaded)
    board.wait_ready(terminal, "N deny+text")

    terminal.text("Nuse y instead")
    terminal.wait_text("use y instead")
    board.press(terminal, "Enter send")

    wait_answers(asker, terminal, ("deny", "make"))
    terminal.wait_text("Answered codex-1")
    assert [each["preview"] for each in loaded.json("outbox")["messages"]] == ["use y instead"]


@pytest.mark.slow
def test_text_for_a_dialog_that_has_gone_answers_no_other_and_is_not_lost(loaded):
    asker = asking(loaded, "first")
    terminal = board.open_popup(loaded)
    board.wait_ready(terminal, "N deny+text")
    terminal.text("Nmy reasons")
    terminal.wait_text("my reasons")

    asker.ask("second")
    terminal.wait_text("$ second")
    board.press(terminal, "Enter send")
    terminal.wait_text("shows another dialog now")
    terminal.keys("Escape")
    board.wait_gone(terminal, "my reasons")
    board.press(terminal, "N deny+text")

    terminal.wait_text("my reasons")
    assert asker.keys() == []


@pytest.mark.slow
def test_quitting_waits_for_an_answer_that_is_under_way(loaded):
    asker = asking(loaded, "make")
    terminal = board.open_popup(loaded)
    asker.order(mode="busy")
    board.press(terminal, "y allow")
    terminal.wait_text("Answering codex-1")

    terminal.keys("q")
    terminal.wait_text("Closing when")
    asker.order(mode="reading")

    menu.wait_closed(terminal)
    assert asker.answers() == [("allow", "make")]


@pytest.mark.slow
def test_another_key_takes_back_a_quit_that_is_waiting(loaded):
    asker = asking(loaded, "make")
    terminal = board.open_popup(loaded)
    asker.order(mode="busy")
    board.press(terminal, "y allow")
    terminal.keys("q")
    terminal.wait_text("Closing when")

    terminal.keys("?")
    terminal.wait_text("─ Keys")
    asker.order(mode="reading")

    terminal.wait_text("Answered codex-1")
    terminal.keys("Escape")
    terminal.wait_text(board.OPEN)


@pytest.mark.slow
@pytest.mark.parametrize("key", ["Home", "Tab", "N", "o", "?", "Enter", "v", "/"])
def test_every_page_survives_a_tiny_terminal(loaded, key):
    asker = asking(loaded, "make 深い")
    loaded.cli("send", asker.pane, "later")
    loaded.tmux("set-option", "-g", "status", "off")
    terminal = board.open_in_pane(loaded)
    terminal.keys(key)
    log = loaded.folder / "drawn"
    loaded.tmux("pipe-pane", "-t", "%0", f"cat >>{log}")
    wait_for(log.exists)

    for width, height in ((12, 6), (4, 3), (2, 2), (80, 2), (2, 24), (80, 24)):
        before = log.read_bytes().count(b"\x1b[1;1H")
        terminal.resize(width, height)
        wait_for(lambda before=before: log.read_bytes().count(b"\x1b[1;1H") > before)

    assert b"Traceback" not in log.read_bytes()
    assert asker.keys() == []


@pytest.mark.slow
def test_text_after_an_ignored_key_is_kept_and_denies_nothing(loaded):
    asking(loaded, "make")
    asker = asking(loaded, "rm -r .")
    terminal = board.open_popup(loaded)
    board.wait_ready(terminal, "N deny+text")

    # The `N` comes before the second agent's dialog has been drawn.
    terminal.text("jNyes")
    terminal.wait_text("Ignored the key")
    terminal.keys("Enter")

    terminal.wait_text("Not sent.")
    assert asker.keys() == []
    board.press(terminal, "N deny+text")
    terminal.wait_text("what to do instead")
    terminal.wait_text("yes")


@pytest.mark.slow
def test_notice_goes_with_a_later_dialog_but_not_with_the_move_to_the_next_agent(loaded):
    first = Asker(loaded)
    terminal = board.open_popup(loaded)
    terminal.keys("y")
    terminal.wait_text("codex-1 asks nothing")

    first.ask("make one")
    terminal.wait_text("$ make one")
    assert "asks nothing" not in terminal.screen()

    second = asking(loaded, "make two")
    board.wait_rows(terminal, ">codex-1 blocked", "codex-2 blocked")
    board.press(terminal, "y allow")
    terminal.wait_text("$ make two")
    terminal.wait_text("Answered codex-1")
    second.ask("make three")
    terminal.wait_text("$ make three")
    assert "Answered codex-1" not in terminal.screen()
