"""The board, beside 100 agents and 10,000 exited ones: opening, answering, and staying open."""

import time
from collections.abc import Iterator
from statistics import median

import psutil

from benchmarks import usage
from benchmarks.figures import Figure
from benchmarks.servers import (
    SETTLE,
    Asker,
    Server,
    Terminal,
    board,
    booted,
    crowd,
    expect_badges,
    history,
    wait_for,
)

_AGENTS, _EXITED = 100, 10_000
_OPENINGS, _ANSWERS, _SECONDS = 15, 15, 30
_MS_PER_PERCENT = 600


def measure() -> Iterator[Figure]:
    with booted(Server()) as server:
        history.give_history(server, _EXITED)
        panes = crowd(server, _AGENTS, attached=False)
        server.tmux("kill-pane", "-t", panes.pop())
        terminal = server.attach()
        server.load()
        expect_badges(server, dict.fromkeys(panes, "idle"), 30)
        asker = Asker(server)
        time.sleep(SETTLE)
        openings = [_opening(terminal) for _ in range(_OPENINGS)]
        yield Figure("`prefix + B` to a drawn board: median", median(openings), "ms", 400)
        terminal.keys("C-b", "B")
        terminal.wait_text("Ask Codex")
        yield Figure("An open board, all idle: CPU", _percent_of_a_core(server), "%", 2)
        asker.ask("make 0")
        terminal.wait_text("1 blocked")
        terminal.keys("Space")
        terminal.wait_text("$ make 0")
        yield Figure(
            "An open board, a blocked agent chosen: CPU", _percent_of_a_core(server), "%", 2
        )
        answers = [_answer(asker, terminal, f"make {number}") for number in range(_ANSWERS)]
        yield Figure("`y` on the board to the agent: median", median(answers), "ms", 200)
        yield Figure("`y` on the board to the agent: worst", max(answers), "ms")
        board.wait_gone(terminal, "1 blocked")
        terminal.keys("Tab")
        terminal.wait_text("Typing into")
        keys = [_key_to_agent(asker, terminal, "a") for _ in range(_ANSWERS)]
        yield Figure("A key typed on the board to the agent: median", median(keys), "ms")


def _opening(terminal: Terminal) -> float:
    began = time.monotonic()
    terminal.keys("C-b", "B")
    # `wait_for` slows down to a look every 100 ms, which would show in the figure.
    while f"1 of {_AGENTS + _EXITED}" not in terminal.screen():
        assert time.monotonic() - began < 10, terminal.screen()
        time.sleep(0.005)
    took = 1000 * (time.monotonic() - began)
    terminal.keys("q")
    wait_for(lambda: "┌" not in terminal.screen())
    time.sleep(0.4)
    return took


def _answer(asker: Asker, terminal: Terminal, command: str) -> float:
    asker.ask(command)
    terminal.wait_text(f"$ {command}")
    board.wait_ready(terminal, "y allow")
    took = _key_to_agent(asker, terminal, "y")
    assert asker.answers()[-1] == ("allow", command)
    return took


def _key_to_agent(asker: Asker, terminal: Terminal, key: str) -> float:
    """The stand-in logs when it has read each key."""
    time.sleep(0.3)
    count, began = len(asker.log()), time.time()
    terminal.keys(key)
    (entry,) = wait_for(lambda: asker.log()[count:], explain=terminal.screen)
    return 1000 * (float(entry["time"]) - began)


def _percent_of_a_core(server: Server) -> float:
    """Count the board, the sidecar and the tmux server, with their children."""
    time.sleep(SETTLE)
    tmux = psutil.Process(int(server.format("#{pid}")))
    (popup,) = (child for child in tmux.children(recursive=True) if "board" in child.cmdline())
    sidecar = server.json("sidecar", "status")["pid"]
    return usage.of_processes(server, [popup.pid, sidecar], _SECONDS).cpu_ms / _MS_PER_PERCENT
