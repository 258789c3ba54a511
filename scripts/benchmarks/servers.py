"""Private tmux servers from the tests' harness, which is untyped and imported only here."""

import contextlib
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from harness import (  # type: ignore[import-not-found]
    ROOT,
    Lab,
    Server,
    board,
    gateways,
    history,
    hosts,
    puppet,
    stand_in,
    subscriber,
    wait_for,
)
from harness.asker import Asker  # type: ignore[import-not-found]
from harness.git_log import GitLog  # type: ignore[import-not-found]
from harness.repositories import new_repository, scratch_environment  # type: ignore[import-not-found]
from harness.terminal import Terminal  # type: ignore[import-not-found]

__all__ = [
    "Asker",
    "GitLog",
    "Lab",
    "Server",
    "Terminal",
    "board",
    "gateways",
    "history",
    "hosts",
    "new_repository",
    "puppet",
    "scratch_environment",
    "stand_in",
    "subscriber",
    "wait_for",
]

LAB: Path = ROOT / "tests" / "lab"
# After a load, the sidecar checks the theme for three seconds.
SETTLE = 5
_WINDOWS = 10


@contextlib.contextmanager
def booted(server: Server) -> Iterator[Server]:
    with contextlib.closing(server):
        server.boot()
        yield server


def crowd(server: Server, size: int = 100, *, attached: bool = True) -> list[str]:
    """Start stand-in agents, ten to a session. The client, if any, shows the first session."""
    program = stand_in.install(server)
    panes: list[str] = []
    for number in range(size // _WINDOWS):
        session = f"project-{number}"
        common = ["-dP", "-F", "#{pane_id}", "-c", server.work]
        cells = ["-x", 120, "-y", 40]
        panes.append(server.tmux("new-session", *common, "-s", session, *cells, program))
        for _ in range(_WINDOWS - 1):
            panes.append(server.tmux("new-window", *common, "-t", f"{session}:", program))
    for pane in panes:
        server.tmux.resize(pane, 120, 40)
        server.wait_text(pane, "Codex", 60)
    if attached:
        server.attach(120, 41, "project-0")
    return panes


def expect_badges(server: Server, wanted: Mapping[str, str], timeout: float = 0) -> None:
    """Fail unless exactly these panes have these states: doing nothing would be cheap too."""

    def wrong() -> set[tuple[str, ...]]:
        rows = server.tmux("list-panes", "-a", "-F", "#{pane_id} #{@agent-state}").splitlines()
        shown = {badge for row in rows if len(badge := tuple(row.split())) == 2}
        return shown ^ set(wanted.items())

    wait_for(lambda: not wrong(), timeout, wrong)


class BadgeClock:
    """Times a badge without polling: a hook inside tmux releases a client that already waits."""

    def __init__(self, server: Server) -> None:
        self._server = server
        hook = "if -F '#{==:#{hook_argument_0},@agent-state}' { wait-for -S badge }"
        server.tmux("set-hook", "-g", "after-set-option[90]", hook)

    def when(self, pane: str, state: str, *first: str) -> float:
        """The time at which the badge shows `state`, after the tmux command `first` if given."""
        wait = [
            "if-shell",
            "-F",
            "-t",
            pane,
            f"#{{!=:#{{@agent-state}},{state}}}",
            "wait-for badge",
        ]
        show = ["show-options", "-pqv", "-t", pane, "@agent-state"]
        before = [*first, ";"] if first else []
        while self._server.tmux(*before, *wait, ";", *show) != state:
            before = []
        return time.time()
