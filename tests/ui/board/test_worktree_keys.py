"""Totals, overlaps, merge, discard and undo in the board and in an agent's menu."""

import re

import psutil
import pytest

from harness import board, composer, menu, reviewing, stand_in, wait_for
from harness.repositories import new_repository


@pytest.fixture
def main(loaded):
    return new_repository(loaded.work, loaded.env)


@pytest.fixture
def cart(main):
    cart = main.worktree("cart")
    cart.commit({"README": "cart\n"})
    return cart


def wait_words(terminal, words):
    """Wait for a text that may be wrapped."""
    __tracebackhide__ = True
    wait_for(lambda: words in re.sub(r"[\s│]+", " ", terminal.screen()), 30, terminal.screen)


def test_uncommitted_work_is_committed_and_merged_and_the_worktree_comes_back(server, main, cart):
    cart.write("new", "1\n")
    stand_in.start(server, cwd=cart.path)
    terminal = board.open_popup(server)

    board.press(terminal, "M merge")
    wait_words(terminal, "Merge cart into main (+2 −3 in 2 files)? That stops codex-1 and removes")
    board.press(terminal, "s squash")
    wait_words(terminal, "cart has uncommitted changes in new new c commits them as: cart")
    board.press(terminal, "c commit and merge")

    wait_words(terminal, "Merged cart into main. U brings the worktree back.")
    assert main("rev-list", "--count", "main") == "2"
    assert (main.path / "new").exists()
    assert not cart.path.exists()
    board.wait_gone(terminal, "+2 −3")
    board.press(terminal, "U undo")
    wait_words(terminal, "Brought back cart.")
    assert (cart.path / "new").exists()


@pytest.mark.slow
@pytest.mark.parametrize("width", [30, 80, 160])
def test_totals_and_overlaps_show_at_every_width(server, main, cart, width):
    odd = "\x1b[2J-x\n"
    tax = main.worktree("tax")
    for each in (cart, tax):
        each.write(odd, "1\n")
    tax.write("README", "tax\n")
    stand_in.start(server, cwd=cart.path)

    terminal = board.open_in_pane(server, width, 30)

    terminal.wait_text("⇄ tax: -x, README")
    row, title = terminal.screen().split("\n")[1:3]
    assert "⇄" in row
    assert "+2 −3" in row
    assert "+2 −3" in title
    server.cli("worktree", "discard", "tax")
    board.wait_gone(terminal, "⇄")


@pytest.mark.slow
def test_conflict_names_its_files_and_one_key_asks_the_agent(server, main, cart):
    before = main.commit({"README": "main\n"})
    composer.start(server, server.window(cwd=cart.path))
    terminal = board.open_popup(server)

    board.press(terminal, "M merge")
    board.press(terminal, "r rebase")
    wait_words(terminal, "cart conflicts with main in README, so nothing was merged README")
    board.press(terminal, "a ask fake-1 to fix it")

    terminal.wait_text("Asked fake-1 to fix it.", 30)
    (message,) = server.json("outbox")["messages"]
    assert (
        "Rebase your branch onto main" in server.request("message_text", message)["answer"]["text"]
    )
    assert main("rev-parse", "main") == before


@pytest.mark.slow
def test_board_works_during_a_check_and_keeps_its_failure_until_it_is_seen(server, main, cart):
    check = "until [ -e ~/go ]; do sleep 0.1; done; echo 2 tests fail; test -e ~/good"
    server.configure(f'[worktrees]\ncheck = "{check}"\n')
    pane = stand_in.start(server, cwd=cart.path)
    terminal = board.open_popup(server)
    board.press(terminal, "M merge")
    board.press(terminal, "m merge")
    terminal.wait_text("until [ -e ~/go ]")

    terminal.keys("Escape")
    board.wait_rows(terminal, ">codex-1 idle")
    terminal.keys("X")
    terminal.wait_text("Merging cart…")
    (server.home / "go").touch()
    wait_words(terminal, "cart was not merged. Press M on codex-1 to see why.")
    board.press(terminal, "M merge")
    wait_words(terminal, "so nothing was merged: 2 tests fail")

    (server.home / "good").touch()
    board.press(terminal, "Esc back", "Escape")
    board.press(terminal, "M merge")
    board.press(terminal, "k keep worktree")
    wait_words(terminal, "The worktree stays.")
    board.press(terminal, "m merge")
    terminal.wait_text("Merged cart into main.", 30)
    assert (main.path / "README").read_text() == "cart\n"
    assert server.agent(pane)
    board.wait_gone(terminal, "+1 −3")


@pytest.mark.slow
def test_merge_is_called_off_while_its_check_runs(server, main, cart):
    server.configure('[worktrees]\ncheck = "echo $$ >~/pid; expr 6000 + 7; sleep 600"\n')
    stand_in.start(server, cwd=cart.path)
    terminal = board.open_popup(server)
    board.press(terminal, "M merge")
    board.press(terminal, "m merge")
    terminal.wait_text("6007", 30)

    board.press(terminal, "x call it off")

    terminal.wait_text("cart: the merge was called off")
    wait_for(lambda: not psutil.pid_exists(int((server.home / "pid").read_text())))
    assert main("rev-list", "--count", "main") == "1"


@pytest.mark.slow
def test_ignored_discard_takes_the_yes_that_follows_it(server, main, cart):
    stand_in.start(server, "blocked", cwd=cart.path)
    terminal = board.open_popup(server, 120, 45)
    board.wait_ready(terminal, "X discard")

    terminal.text("jX")
    terminal.wait_text("Ignored X")
    board.wait_ready(terminal, "X discard the chosen agent")
    terminal.keys("y")

    board.wait_ready(terminal, "y allow")
    assert "Answer" not in terminal.screen()
    assert cart.path.exists()


@pytest.mark.slow
def test_exited_agents_worktree_is_discarded_by_force_and_an_action_keeps_its_key(server, cart):
    server.configure('[actions.up]\nkey = "U"\ncommand = "true"\n')
    server.cli("stop", stand_in.start(server, cwd=cart.path))
    server.window("exec sleep 600", cart.path)
    terminal = board.open_popup(server)
    terminal.wait_text("U up")

    board.press(terminal, "X discard")
    wait_words(terminal, "(+1 −3 in 1 file)? That moves the worktree to the trash. Ctrl-U brings")
    board.press(terminal, "y discard it")
    wait_words(terminal, "it is in use by sleep")
    board.press(terminal, "F discard it anyway")
    terminal.wait_text("Discarded cart.", 30)
    assert not cart.path.exists()

    board.press(terminal, "Ctrl-U undo", "C-u")
    terminal.wait_text("Brought back cart.", 30)
    terminal.wait_text("+1 −3")


@pytest.mark.slow
def test_menu_of_an_agent_whose_worktree_is_broken_still_offers_stop(server, cart):
    stand_in.start(server, cwd=cart.path)
    terminal = server.attach(100, 30)
    (cart.path / ".git").write_text("gitdir: /nowhere\n")

    menu.open_menu(terminal)
    menu.choose(terminal, "1", "Go to")

    assert [key for key, _ in menu.entries(terminal) if key in "xX"] == ["x"]


@pytest.mark.slow
def test_menu_offers_what_applies_and_begins_it_on_that_agent(server, main, cart):
    theirs = server.folder / "theirs"
    main("worktree", "add", "-b", "side", theirs)
    for place in (server.home, main.path, theirs, cart.path):
        stand_in.start(server, cwd=place)
    terminal = server.attach(100, 30)
    offered = {}
    for number in "1234":
        menu.open_menu(terminal)
        menu.choose(terminal, number, "Go to")
        name = re.search(r"codex-\d", terminal.screen().split("┌")[1])[0]
        offered[name] = "".join(key for key, _ in menu.entries(terminal) if key in "dMX"), number
        menu.close(terminal)
    assert [offered[f"codex-{n}"][0] for n in "1234"] == ["", "d", "dM", "dMX"]

    menu.open_menu(terminal)
    menu.choose(terminal, offered["codex-4"][1], "Diff…")
    menu.choose(terminal, "d", "+cart")
    terminal.keys("Escape")
    board.press(terminal, "q quit")
    menu.wait_closed(terminal)
    menu.open_menu(terminal)
    menu.choose(terminal, offered["codex-4"][1], "Discard…")
    menu.choose(terminal, "X", "Discard cart")
    board.press(terminal, "y discard it")

    terminal.wait_text("Discarded cart.", 30)
    assert {a["name"] for a in server.json("list")["agents"]} == {"codex-1", "codex-2", "codex-3"}


@pytest.mark.slow
def test_commit_and_merge_is_refused_once_the_agent_is_on_another_branch(server, main, cart):
    cart.write("new", "1\n")
    stand_in.start(server, cwd=cart.path)
    terminal = board.open_popup(server)
    board.press(terminal, "M merge")
    board.press(terminal, "m merge")
    terminal.wait_text("c commit and merge", 30)

    cart("checkout", "-qb", "experiment")
    board.press(terminal, "c commit and merge")

    wait_words(terminal, "codex-1 has moved to experiment")
    assert main("rev-list", "--count", "main") == "1"
    assert cart("status", "-s") == "?? new"


@pytest.mark.slow
def test_forced_discard_is_refused_once_the_worktree_is_on_another_branch(server, cart):
    server.cli("stop", stand_in.start(server, cwd=cart.path))
    server.window("exec sleep 600", cart.path)
    terminal = board.open_popup(server)
    board.press(terminal, "X discard")
    board.press(terminal, "y discard it")
    terminal.wait_text("F discard it anyway", 30)

    cart("checkout", "-qb", "cart-")
    board.press(terminal, "F discard it anyway")

    wait_words(terminal, "codex-1 has moved to cart-")
    assert cart.path.exists()


@pytest.mark.slow
def test_edits_of_a_check_can_be_committed_and_a_merges_warnings_show(server, main, cart):
    server.configure('[worktrees]\ncheck = "echo tidy >README"\n')
    stand_in.start(server, cwd=cart.path)
    main("worktree", "lock", cart.path)
    terminal = board.open_popup(server)
    board.press(terminal, "M merge")
    board.press(terminal, "m merge")

    wait_words(terminal, "ran, so the commit of cart is untested README")
    board.press(terminal, "c commit and merge")

    wait_words(terminal, "Merged cart into main. Note: the worktree of cart stays, because it")
    assert (main.path / "README").read_text() == "tidy\n"


@pytest.mark.slow
@pytest.mark.parametrize("start", ["Must", "Mnot", "Xml's", "do", "ok"])
def test_sentence_that_opens_a_question_or_a_page_does_nothing(server, cart, start):
    composer.start(server, server.window(cwd=cart.path))
    terminal = board.open_popup(server)
    board.wait_ready(terminal, "M merge")

    board.type_slowly(terminal, f"{start} so send a test\r")

    terminal.wait_text("Ignored Enter" if start != "ok" else "fake-1: outbox")
    assert server.json("outbox")["messages"] == []
    assert cart.path.exists()


@pytest.mark.slow
def test_undo_brings_back_that_agents_own_worktree(server, main):
    stand_in.install(server)
    for name in ("old", "new"):
        agent = server.json("spawn", "codex", "--name", name, "--worktree", "fix")["agent"]
        main.at(agent["cwd"]).write(f"by-{name}", "1\n")
        server.cli("worktree", "discard", name)
    terminal = board.open_popup(server)

    board.click(terminal, " old ")
    wait_for(lambda: ">old" in "".join(board.rows(terminal)), explain=terminal.screen)
    board.press(terminal, "U undo")

    terminal.wait_text("Brought back fix.", 30)
    assert [each.name for each in main.at(agent["cwd"]).path.glob("by-*")] == ["by-old"]


@pytest.mark.slow
def test_questions_promise_no_removal_of_a_worktree_that_is_not_ours(server, main):
    main("worktree", "add", "-q", server.folder / "mine")
    main.at(server.folder / "mine").commit({"README": "mine\n"})
    main.write("README", "in the way\n")
    stand_in.start(server, cwd=server.folder / "mine")
    terminal = board.open_popup(server)

    board.press(terminal, "X discard")
    wait_words(terminal, "The worktree of mine stays, because tmux-agents did not make it.")
    board.press(terminal, "M merge")
    wait_words(terminal, "? The worktree stays, because tmux-agents did not make it.")
    board.press(terminal, "m merge")
    wait_words(terminal, "would overwrite your own README")

    main("checkout", "README")
    board.press(terminal, "M try again")
    wait_words(terminal, "Merged mine into main.")


@pytest.mark.slow
def test_unsent_comments_are_mentioned_and_the_diff_closes_with_its_worktree(server, main, cart):
    stand_in.start(server, cwd=cart.path)
    terminal = reviewing.open_diff(server, width=160)
    reviewing.comment(terminal, "+cart", "wrong")

    board.press(terminal, "X discard")
    wait_words(terminal, "You have not sent 1 comment.")
    board.press(terminal, "y discard it")

    wait_words(terminal, "Discarded cart.")
    board.wait_gone(terminal, "Ctrl-S")
