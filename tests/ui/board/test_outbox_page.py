"""The board's page of an agent's messages."""

import pytest

from harness import board, composer, stand_in, wait_for
from harness.messages import listed, send, wait_status


def test_it_edits_cancels_and_resends_the_chosen_message(loaded):
    pane = stand_in.start(loaded, "running")
    first, second = (send(loaded, pane, text)["message"] for text in ("one", "two\n[bold]more"))
    send(loaded, stand_in.start(loaded, "running"), "for another")
    terminal = board.open_popup(loaded)
    terminal.keys("o")
    terminal.wait_text("it is in a turn")
    assert "for another" not in terminal.screen()

    terminal.keys("j")
    terminal.wait_text("> queued")
    board.press(terminal, "e edit")
    terminal.wait_text("[bold]more")
    terminal.keys("Up", "Home")
    terminal.text("just ")
    terminal.keys("Enter")
    terminal.wait_text("Saved.")
    assert listed(loaded, second)["preview"] == "just two"

    terminal.keys("k")
    terminal.wait_text("> held")
    board.press(terminal, "c cancel")
    terminal.wait_text("> cancelled")
    assert listed(loaded, first)["status"] == "cancelled"
    board.press(terminal, "r resend")
    wait_for(lambda: listed(loaded, first)["status"] == "queued", explain=terminal.screen)


@pytest.mark.slow
def test_it_releases_what_a_failed_turn_holds(loaded):
    pane = stand_in.start(loaded, "running")
    message = send(loaded, pane, "afterwards")["message"]
    terminal = board.open_popup(loaded)
    terminal.keys("o")
    terminal.wait_text("afterwards")
    assert "R release" not in terminal.screen()
    stand_in.show(loaded, pane, "error")

    board.press(terminal, "R release")

    wait_for(lambda: listed(loaded, message)["status"] != "held", explain=terminal.screen)


@pytest.mark.slow
def test_text_of_an_edit_outlives_the_delivery_of_its_message(server):
    pane = composer.start(server)
    server.tmux.text(pane, "draft")
    server.wait_text(pane, "> draft")
    message = send(server, pane, "first")["message"]
    terminal = board.open_popup(server)
    terminal.keys("o")
    board.press(terminal, "e edit")
    terminal.wait_text("Edit the message")
    terminal.text(" and more")

    server.keys(pane, "C-u")
    wait_status(server, pane, message, "delivered")
    terminal.keys("Enter")
    terminal.wait_text("has already been typed")
    terminal.keys("Escape")
    board.wait_gone(terminal, "Edit the message")

    board.click(terminal, "cancelled   user")
    terminal.wait_text("> cancelled")
    board.press(terminal, "r resend")
    server.wait_text(pane, "> first and more", 20)
