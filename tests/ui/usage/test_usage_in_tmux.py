"""The cost of agents that run in tmux: in their details, on the board and from the command."""

import shutil

import psutil
import pytest

from harness import board, wait_for
from harness.spending import OPUS, claude_call, write_lines
from harness.subscriber import Account
from tmux_agents.ui.demo.stand_in_record import MODEL

# A dollar for each token of input, so that a cost is easily checked against a count.
PRICES = f'[prices."{MODEL}"]\ninput = 1e5\ncache_read = 1e5\noutput = 1e5\n'


def dollars(agent):
    return f"${agent['tokens']['total'] / 10:,.2f}"


def take_turn(server, name):
    return server.json("send", name, "hello", "--wait")["agent"]


@pytest.fixture
def spender(server):
    server.configure(PRICES)
    Account(server).start("spender")
    return take_turn(server, "spender")


@pytest.mark.main_flow
def test_board_shows_an_agents_cost_and_all_usage(server, spender):
    write_lines(server.home / ".claude/projects/-work/outside.jsonl", claude_call("outside"))
    terminal = board.open_popup(server, 100, 40)

    board.press(terminal, "Enter details")
    terminal.wait_text(f"{dollars(spender)} this launch, {dollars(spender)} lifetime, at list", 30)
    cost = dollars(take_turn(server, "spender"))
    terminal.wait_text(f"{cost} this launch", 30)

    terminal.keys("u")
    terminal.wait_text("which a subscriber does not pay", 30)
    assert "2026-12-20" in terminal.screen()
    board.press(terminal, "b by model")
    terminal.wait_text(OPUS, 30)
    terminal.wait_text(f"{cost}  █")
    board.press(terminal, "t today")
    wait_for(lambda: cost in (s := terminal.screen()) and OPUS not in s, 30, terminal.screen)
    terminal.keys("Escape")
    terminal.wait_text("spender: details")

    sidecar = psutil.Process(server.json("sidecar", "status")["pid"])
    if hasattr(sidecar, "memory_maps"):
        assert not [each for each in sidecar.memory_maps() if "pydantic" in each.path]


@pytest.mark.slow
def test_exited_agent_keeps_its_cost_and_its_folder_outlives_the_store(server, spender):
    server.cli("stop", "spender")
    terminal = server.attach(100, 40)
    terminal.text(f"clear; {server.launcher} monitor\n")
    terminal.wait_text(f"{dollars(spender)} lifetime", 30)
    terminal.keys("q")
    own = server.json("usage", "--agent", " Spender ")
    assert own["total"] == own["launch"]
    assert own["total"]["total"] == spender["tokens"]["total"]
    refusal = server.json("usage", "--agent", "nobody", check=False)
    assert refusal["error_detail"]["code"] == "not_found"

    # An earlier release has stored the agent, but has noted no folder.
    state = server.home / ".local/state/tmux-agents"
    shutil.rmtree(state / "config-dirs")
    assert server.json("usage")["rows"] == []
    server.cli("sidecar", "restart")
    server.tmux("kill-server")

    assert server.json("usage")["total"] == own["total"]
