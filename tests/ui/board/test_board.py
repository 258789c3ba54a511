"""The board's list, its pages and its actions on agents, in a real terminal."""

import os
import re
import signal

import pytest

from harness import board, menu, restoring, stand_in, wait_for
from harness.history import give_history
from harness.resurrect import crash
from tmux_agents.core.user_actions import BOARD_KEYS


def draw(server, pane, text):
    with open(server.format("#{pane_tty}", pane), "w") as tty:
        tty.write(f"\0337\033[36;1H{text}\0338")


@pytest.mark.slow
def test_without_a_terminal_it_refuses_and_json_adds_each_dialog_to_the_monitors(loaded):
    stand_in.start(loaded)

    refused = loaded.cli("board", check=False)

    assert (refused.returncode, "needs a terminal" in refused.stderr) == (2, True)
    (of_monitor,) = loaded.json("monitor")["agents"]
    more = {"dialog": None, "changes": None, "overlaps": [], "shared_with": []}
    assert loaded.json("board")["agents"] == [{**of_monitor, **more}]


@pytest.mark.main_flow
def test_it_opens_on_the_neediest_and_rows_stay_put_until_space_sorts_them(loaded):
    first = stand_in.start(loaded)
    second = stand_in.start(loaded, "running")
    terminal = board.open_popup(loaded)
    board.wait_rows(terminal, ">codex-2 running", "codex-1 idle")

    stand_in.show(loaded, first, "blocked")
    loaded.tmux("kill-pane", "-t", second)
    board.wait_rows(terminal, ">codex-2 exited", "codex-1 blocked")
    stand_in.start(loaded, "running")
    board.wait_rows(terminal, ">codex-2 exited", "codex-1 blocked", "codex-2 running")

    terminal.keys("Space")
    board.wait_rows(terminal, ">codex-1 blocked", "codex-2 running", "codex-2 exited")
    terminal.keys("q")
    menu.wait_closed(terminal)


@pytest.mark.slow
def test_screen_follows_the_choice_and_stays_live_across_a_sidecar_restart(loaded):
    panes = [stand_in.start(loaded, "running"), stand_in.start(loaded)]
    terminal = board.open_in_pane(loaded)
    draw(loaded, panes[0], "\033[35mof the first\033[0m")
    draw(loaded, panes[1], "of the second")
    terminal.wait_text("of the first")
    assert re.search(r"35m(\x1b\[[\d;]*m)*of the first", terminal.screen(ansi=True))

    terminal.keys("j")
    terminal.wait_text("of the second")
    os.kill(loaded.json("sidecar", "status")["pid"], signal.SIGKILL)
    draw(loaded, panes[1], "after the restart")

    terminal.wait_text("after the restart", 30)
    terminal.keys("q")
    terminal.wait_text("ended with 0")


def test_stopping_asks_first_and_any_other_key_says_no(loaded):
    pane = stand_in.start(loaded, "running")
    terminal = board.open_popup(loaded)

    board.press(terminal, "x stop")
    terminal.wait_text("Stop codex-1 (work)? It is running.")
    terminal.keys("Enter")
    board.wait_gone(terminal, "Stop codex-1")
    assert loaded.agent(pane)["state"] == "running"
    board.press(terminal, "x stop")
    board.press(terminal, "F kill")

    terminal.wait_text("Stopped codex-1", 30)
    assert loaded.agent(pane) is None


@pytest.mark.slow
def test_stop_typed_together_with_a_move_hits_nobody(loaded):
    panes = [stand_in.start(loaded), stand_in.start(loaded)]
    terminal = board.open_popup(loaded)
    board.wait_ready(terminal, "x stop")

    terminal.text("jx")
    terminal.wait_text("Ignored x: the view had just changed")
    terminal.keys("F")
    board.wait_gone(terminal, "Ignored x")

    assert "Stop" not in terminal.screen()
    assert all(map(loaded.agent, panes))


@pytest.mark.slow
def test_stop_stays_with_the_agent_that_it_named(loaded):
    panes = [stand_in.start(loaded), stand_in.start(loaded)]
    terminal = board.open_popup(loaded)
    board.press(terminal, "x stop")
    terminal.wait_text("Stop codex-1")

    loaded.tmux("kill-pane", "-t", panes[0])
    panes[0] = stand_in.start(loaded)
    board.wait_rows(terminal, ">codex-1 exited", "codex-2 idle", "codex-1 idle")
    terminal.keys("F")

    terminal.wait_text("Stopped codex-1")
    assert all(map(loaded.agent, panes))


@pytest.mark.slow
def test_send_opens_the_prompt_for_the_chosen_agent_and_comes_back(loaded):
    stand_in.start(loaded, "running")
    stand_in.start(loaded, "running")
    terminal = board.open_popup(loaded)

    terminal.keys("j", "s")
    terminal.wait_text("To: ", 30)
    terminal.text("later, please")
    terminal.wait_text("later, please")
    terminal.keys("Enter")

    terminal.wait_text(board.OPEN)
    (message,) = loaded.json("outbox")["messages"]
    assert (message["to"], message["preview"]) == ("codex-2", "later, please")


@pytest.mark.slow
def test_form_starts_an_agent_in_the_chosen_ones_directory_and_the_board_stays(loaded):
    (loaded.work / "shop").mkdir()
    stand_in.start(loaded, cwd=loaded.work / "shop")
    terminal = board.open_in_pane(loaded)

    terminal.keys("a")
    terminal.wait_text(menu.FORM, 30)
    terminal.keys("Enter")

    board.wait_rows(terminal, ">codex-1 idle", "codex-2 idle")
    assert {agent["cwd"] for agent in loaded.json("list")["agents"]} == {str(loaded.work / "shop")}


def test_go_takes_the_client_to_the_agent_and_closes_the_popup(loaded):
    pane = stand_in.start(loaded)
    terminal = board.open_popup(loaded)

    terminal.keys("g")

    wait_for(lambda: menu.shown_pane(loaded, terminal) == pane, explain=terminal.screen)
    board.wait_gone(terminal, board.OPEN)


@pytest.mark.slow
def test_users_action_is_listed_and_runs_for_the_chosen_agent(loaded):
    loaded.configure('[actions.stamp]\nkey = "P"\ncommand = "echo $TMUX_AGENTS_NAME | tee made"\n')
    stand_in.start(loaded)
    terminal = board.open_popup(loaded)
    terminal.keys("?", "NPage")
    terminal.wait_text("stamp: echo $TMUX_AGENTS_NAME")
    terminal.keys("Escape")

    board.press(terminal, "P stamp")
    terminal.wait_text("Press any key", 30)
    terminal.keys("x")

    board.wait_ready(terminal, "x stop")
    assert (loaded.work / "made").read_text() == "codex-1\n"


@pytest.mark.slow
def test_help_has_no_character_that_a_users_action_may_take(loaded):
    stand_in.start(loaded)
    terminal = board.open_popup(loaded, 100, 40)

    terminal.keys("?")

    terminal.wait_text("Close the board")
    listed = set(re.findall(r"^│ (\S) {4,}[A-Z]", terminal.screen(), re.MULTILINE))
    # Undo moves to another key if an action has `U`.
    assert {"y", "N", "x", "q"} <= listed - {"U"} <= BOARD_KEYS


@pytest.mark.every_tmux
@pytest.mark.parametrize("opened", [board.open_popup, board.open_in_pane])
@pytest.mark.slow
def test_mouse_chooses_a_row_scrolls_and_presses_a_key_in_the_footer(loaded, opened):
    loaded.tmux("set-option", "-g", "mouse", "on")
    stand_in.start(loaded, "running")
    stand_in.start(loaded)
    terminal = opened(loaded)

    board.click(terminal, "○ idle")
    board.wait_rows(terminal, "codex-1 running", ">codex-2 idle")
    board.click(terminal, "○ idle", 64)
    board.wait_rows(terminal, ">codex-1 running", "codex-2 idle")
    board.let_buttons_settle()
    board.click(terminal, "o outbox")

    terminal.wait_text("codex-1: outbox")


@pytest.mark.slow
def test_filter_finds_an_old_agent_and_enter_shows_its_details(server):
    give_history(server, 250)
    server.load()
    stand_in.start(server)
    terminal = board.open_popup(server)

    terminal.text("/old-233")
    board.wait_rows(terminal, ">old-233 exited")
    terminal.keys("Enter")
    terminal.wait_text("r resume")
    terminal.keys("Enter")

    terminal.wait_text("old-233: details")


@pytest.mark.slow
def test_keys_that_do_not_apply_say_why(loaded):
    pane = loaded.window()
    loaded.tmux("set", "-p", "-t", pane, "@agent-report", "idle")
    loaded.wait_state(pane, "idle")
    terminal = board.open_popup(loaded)

    for key, said in (
        ("y", "asks nothing"),
        ("Tab", "only reports"),
        ("r", "neither failed nor exited"),
    ):
        terminal.keys(key)
        terminal.wait_text(said)


@pytest.mark.slow
def test_it_ends_with_its_tmux_server(loaded, new_server):
    outside = new_server()
    pane = outside.window()
    variables = " ".join(f"{name}={loaded.env[name]}" for name in loaded.env if "XDG" in name)
    outside.type(pane, f"{variables} {loaded.launcher} -S {loaded.socket} board; echo ended $?")
    outside.wait_text(pane, "No agents yet", 30)

    loaded.tmux("kill-server")

    outside.wait_text(pane, "ended 1", 30)


@pytest.mark.slow
def test_popup_can_be_told_which_agent_to_start_on(loaded):
    stand_in.start(loaded, "running")
    wanted = loaded.agent(stand_in.start(loaded))["id"]
    terminal = loaded.attach()

    terminal.text(f"clear; {loaded.launcher} key board {terminal.name} %0 {wanted}\n")

    board.wait_rows(terminal, "codex-1 running", ">codex-2 idle")


@pytest.mark.slow
def test_form_that_cannot_open_says_why_on_the_board(loaded):
    terminal = board.open_popup(loaded)

    terminal.keys("a")

    terminal.wait_text("no agent is on your shell's PATH", 30)


@pytest.mark.parametrize(("key", "back"), [("y", {"one", "two"}), ("o", {"two"})])
@pytest.mark.slow
def test_lost_agents_are_restored_together_or_alone(loaded, key, back):
    restoring.start(loaded, "one")
    restoring.start(loaded, "two")
    crash(loaded)
    loaded.load()
    terminal = board.open_popup(loaded)
    terminal.text("/two\r")
    board.wait_rows(terminal, ">two lost")

    board.press(terminal, "r resume")
    terminal.wait_text("two was lost")
    board.press(terminal, "o only this", key)

    terminal.wait_text(f"Brought back {len(back)}", 30)
    assert set(restoring.live(loaded)) == back
    wait_for(lambda: board.rows(terminal)[1:] == (">two idle",), explain=terminal.screen)


@pytest.mark.parametrize("sentence", ["Nuse yarn", "3dd green", "go on/quit", "exit as a rover"])
@pytest.mark.slow
def test_sentence_runs_as_no_keys_and_they_work_again_after_a_pause(loaded, sentence):
    stand_in.start(loaded)
    stand_in.start(loaded, "running")
    terminal = board.open_popup(loaded)
    board.wait_ready(terminal, "x stop")
    before = board.rows(terminal)

    terminal.text(f"{sentence}\r")

    terminal.wait_text("Ignored Enter: it came in the middle of typing.")
    assert board.rows(terminal) == before
    board.press(terminal, "q quit")
    menu.wait_closed(terminal)


@pytest.mark.slow
def test_ctrl_c_closes_the_board_in_the_middle_of_typing(loaded):
    terminal = board.open_in_pane(loaded)

    terminal.text("use\x03")

    terminal.wait_text("ended with 0")


@pytest.mark.slow
def test_resuming_a_conversation_that_is_open_chooses_its_agent(loaded):
    restoring.start(loaded, "one")
    crash(loaded)
    loaded.load()
    restoring.restore(loaded)
    wait_for(lambda: restoring.live(loaded)["one"]["conversation_id"])
    terminal = board.open_popup(loaded)
    terminal.text("/exited\r")

    board.press(terminal, "r resume")

    terminal.wait_text("That conversation is open in one")
    assert board.rows(terminal)[0] == ">one idle"


@pytest.mark.slow
def test_row_counts_the_messages_that_wait(loaded):
    pane = stand_in.start(loaded, "running")
    terminal = board.open_popup(loaded)

    for count in (1, 2):
        loaded.cli("send", pane, f"message {count}")
        wait_for(lambda n=count: re.search(f"> codex-1 .*»{n}", terminal.screen()))


@pytest.mark.slow
@pytest.mark.parametrize("has_looked", [False, True])
def test_sentence_that_opens_the_form_starts_an_agent_only_when_confirmed(loaded, has_looked):
    stand_in.start(loaded)
    terminal = board.open_popup(loaded)
    board.wait_ready(terminal, "x stop")

    board.type_slowly(terminal, "a")
    if has_looked:
        terminal.wait_text(menu.FORM, 30)
        board.let_buttons_settle()
    board.type_slowly(terminal, "lso delete the old tables\r")

    if not has_looked:
        terminal.wait_text("so nothing has started", 30)
        board.let_buttons_settle()
        assert len(loaded.json("list")["agents"]) == 1
        terminal.keys("Enter")
    wait_for(lambda: len(loaded.json("list")["agents"]) == 2, 30, terminal.screen)
