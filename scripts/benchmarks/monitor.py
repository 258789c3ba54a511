"""From the monitor's key to its table, on a real client."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, Server, booted, crowd, expect_badges, wait_for

_OPENINGS = 7
_DRAWN = "1 of 100"


def measure() -> Iterator[Figure]:
    with booted(Server()) as server:
        panes = crowd(server, attached=False)
        terminal = server.attach()
        server.tmux("set-option", "-g", "@agents-monitor-key", "M")
        server.load()
        expect_badges(server, dict.fromkeys(panes, "idle"), 30)
        time.sleep(SETTLE)
        delays = []
        for _ in range(_OPENINGS):
            began = time.monotonic()
            terminal.keys("C-b", "M")
            # `wait_for` slows down to a look every 100 ms, which would show in the figure.
            while _DRAWN not in terminal.screen():
                assert time.monotonic() - began < 10, terminal.screen()
                time.sleep(0.01)
            delays.append(1000 * (time.monotonic() - began))
            terminal.keys("q")
            wait_for(lambda: "┌" not in terminal.screen())
    yield Figure("The monitor's first frame, 100 agents: median", median(delays), "ms", 1000)
