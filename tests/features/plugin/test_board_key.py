"""The key that opens the board, pressed on an attached client."""

import pytest

from harness import wait_for
from harness.popups import POPUP, record_popups

pytestmark = pytest.mark.every_tmux


def bound(server, key):
    return server.tmux("list-keys", "-T", "prefix", key, check=False)


def test_key_opens_a_popup_for_this_client_and_pane(server):
    popups = record_popups(server)
    terminal, pane = server.attach(120, 40), server.format("#{pane_id}")

    terminal.keys("C-b", "B")

    terminal.wait_text(POPUP)
    assert popups() == [f"key board {terminal.name} {pane}"]
    assert "┌" + "─" * 110 + "┐" in terminal.screen()


@pytest.mark.parametrize("paste_time", ["0", "1"])
@pytest.mark.parametrize("keys", ["y1\r", "é\x1b[Byn", "\x1b[200~y\r1\x1b[201~"])
def test_keys_that_come_with_it_never_reach_the_pane(server, keys, paste_time):
    record_popups(server)
    terminal = server.attach()
    server.wait_text("main:0", "$")
    server.tmux("set-option", "-g", "assume-paste-time", paste_time)

    terminal.text(f"\x02B{keys}")
    terminal.text("1y")

    terminal.wait_text(POPUP)
    server.tmux("display-popup", "-C", "-c", terminal.name)
    wait_for(lambda: POPUP not in terminal.screen())
    terminal.text("z")
    wait_for(lambda: server.screen("main:0").strip() == "$ z", 10, terminal.screen)
    assert "TMUX_AGENTS_EARLY" not in server.tmux("show-environment", "-gh")


@pytest.mark.slow
def test_users_own_binding_stays_until_the_option_names_the_key(new_server):
    server = new_server("bind-key B clock-mode\n")
    server.load()
    assert bound(server, "B").endswith("clock-mode")
    findings = server.json("doctor", check=False)["findings"]
    assert "set @agents-board-key to another key" in [each["remedy"] for each in findings]

    server.tmux("set-option", "-g", "@agents-board-key", "B")
    wait_for(lambda: " key board " in bound(server, "B"))

    server.cli("unload")
    assert bound(server, "B").endswith("clock-mode")


@pytest.mark.slow
def test_key_can_be_moved_or_turned_off(server):
    server.load()
    server.tmux("set-option", "-g", "@agents-board-key", "M-b")
    wait_for(lambda: " key board " in bound(server, "M-b") and not bound(server, "B"))
    server.tmux("set-option", "-g", "@agents-board-key", "off")
    wait_for(lambda: " key board " not in server.tmux("list-keys", "-T", "prefix"))
