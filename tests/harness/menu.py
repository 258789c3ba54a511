"""The `prefix + A` menu, as a person uses it."""

import re

from harness.server import Server
from harness.terminal import Terminal
from harness.waiting import wait_for

TITLE = " Agents "
FORM = "Enter start"


def open_menu(terminal: Terminal) -> None:
    __tracebackhide__ = True
    terminal.keys("C-b", "A")
    terminal.wait_text(TITLE, 30)


def choose(terminal: Terminal, key: str, then: str) -> None:
    __tracebackhide__ = True
    terminal.keys(key)
    terminal.wait_text(then, 30)


def wait_closed(terminal: Terminal, timeout: float = 30) -> None:
    __tracebackhide__ = True
    wait_for(lambda: "┌" not in terminal.screen(), timeout, terminal.screen)


def close(terminal: Terminal) -> None:
    terminal.keys("q")
    wait_closed(terminal)


def entries(terminal: Terminal) -> list[tuple[str, str]]:
    """Each key with its label."""
    wait_for(lambda: "┘" in terminal.screen(), 10, terminal.screen)
    return [(key, label) for label, key in re.findall(r"│ (.*?) +\((.)\) +│", terminal.screen())]


def shown_pane(server: Server, terminal: Terminal) -> str:
    clients = server.tmux("list-clients", "-F", "#{client_name} #{pane_id}").splitlines()
    return dict(line.split() for line in clients)[terminal.name]


def arrived(server: Server, terminal: Terminal) -> dict:
    """The idle agent that the client has been taken to."""
    __tracebackhide__ = True
    wait_for(
        lambda: server.option(shown_pane(server, terminal), "@agent-state") == "idle",
        60,
        terminal.screen,
    )
    return server.agent(shown_pane(server, terminal))
