"""Typing into an agent's pane from the board."""

from unittest import mock

import pytest

from harness import board, composer, wait_for
from harness.asker import Asker
from tmux_agents.ui.board.key_guard import KeyGuard, Press, Subject
from tmux_agents.ui.board.typing_mode import TypingMode
from tmux_agents.ui.terminal.input_decoder import Key


def typing_into(server, name):
    terminal = board.open_popup(server)
    terminal.keys("Tab")
    terminal.wait_text(f"Typing into {name}")
    return terminal


@pytest.mark.main_flow
def test_keys_and_pastes_arrive_in_order_and_are_echoed_until_the_closing_key(server):
    pane = composer.start(server)
    terminal = typing_into(server, "fake-1")

    terminal.text("quixy")
    terminal.keys("BSpace", "Space")
    terminal.paste("#{pane_id};")
    terminal.text(" é")

    terminal.wait_text("> quix #{pane_id}; é")
    terminal.keys("C-]")
    terminal.wait_text(board.OPEN)
    terminal.keys("?")
    terminal.wait_text("─ Keys")
    assert "é?" not in server.screen(pane)


@pytest.mark.slow
def test_dialog_that_opens_meanwhile_gets_no_key_until_tab_is_pressed_again(loaded):
    asker = Asker(loaded)
    terminal = typing_into(loaded, "codex-1")
    terminal.text("a")
    wait_for(lambda: asker.keys() == ["a"])

    asker.ask("make")
    terminal.wait_text("A dialog has opened")
    board.wait_ready(terminal, "Ctrl-] back")
    terminal.keys("y")
    terminal.wait_text("Not typed: y")
    board.press(terminal, "Tab go on")
    terminal.wait_text("Typing into")
    board.wait_ready(terminal, "Keys go")
    terminal.keys("Down", "Down", "Enter")

    wait_for(asker.answers, explain=terminal.screen)
    assert asker.keys() == ["a", "\x1b[B", "\x1b[B", "\r"]


def test_keys_typed_ahead_reach_neither_the_agent_nor_the_board(loaded):
    asker = Asker(loaded)
    terminal = loaded.attach()

    terminal.text(f"clear; {loaded.launcher} board\n\thoax")

    terminal.wait_text("Not typing into codex-1", 30)
    board.press(terminal, "Tab go on")
    terminal.wait_text("Typing into codex-1")
    terminal.keys("z")
    assert wait_for(asker.keys) == ["z"]


@pytest.mark.slow
def test_failed_key_drops_those_behind_it(loaded):
    asker = Asker(loaded)
    terminal = typing_into(loaded, "codex-1")
    loaded.tmux("copy-mode", "-t", asker.pane)

    terminal.keys("a", "Enter")
    terminal.wait_text("copy mode")
    loaded.tmux("copy-mode", "-q", "-t", asker.pane)
    board.press(terminal, "Tab go on")
    terminal.wait_text("Typing into")
    terminal.keys("z")

    assert wait_for(asker.keys) == ["z"]


def test_keys_go_nowhere_once_the_agent_has_exited(loaded):
    asker, other = Asker(loaded), Asker(loaded)
    terminal = typing_into(loaded, "codex-1")

    loaded.tmux("kill-pane", "-t", asker.pane)
    terminal.wait_text("codex-1 has exited")
    terminal.text("jq")
    terminal.keys("C-]")

    board.wait_rows(terminal, ">codex-1 exited", "codex-2 idle")
    assert other.keys() == []


def test_permission_that_follows_another_gets_no_key_until_tab_is_pressed_again(loaded):
    asker = Asker(loaded)
    asker.ask("make", "rm -r .")
    terminal = typing_into(loaded, asker.name)
    board.wait_ready(terminal, "Keys go")

    terminal.keys("3")
    terminal.wait_text("A dialog has opened")
    terminal.keys("y")

    terminal.wait_text("Not typed: y")
    assert asker.keys() == ["3"]


def test_key_for_a_dialog_that_has_just_gone_does_not_reach_the_composer():
    shown = mock.Mock(guard=KeyGuard(), subject=Subject("agent", "dialog"))
    mode = TypingMode(shown, mock.Mock(id="agent"))
    shown.guard.note_drawn(mode.subject(shown.subject), 0.0)

    shown.view.live_row.return_value = mock.Mock(dialog=None, earlier_dialogs=())
    mode.on_update()
    shown.subject = mode.subject(shown.subject)
    shown.guard.note_drawn(shown.subject, 10.0)

    mode.on_other_input(Key("1"), Press("1", 10.2, 10.2))
    assert not shown.in_background.called
    mode.on_other_input(Key("a"), Press("a", 11.0, 11.0))
    assert shown.in_background.called
