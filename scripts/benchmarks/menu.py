"""From `prefix + A` to a drawn menu, on a real client."""

import os
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, Server, booted, crowd, expect_badges, wait_for

_OPENINGS = 21
_DRAWN = "New agent"


def measure() -> Iterator[Figure]:
    with booted(Server()) as server:
        panes = crowd(server, attached=False)
        terminal = server.attach()
        server.load()
        expect_badges(server, dict.fromkeys(panes, "idle"), 30)
        time.sleep(SETTLE)
        delays = []
        for _ in range(_OPENINGS):
            began = time.monotonic()
            terminal.keys("C-b", "A")
            # `wait_for` slows down to a look every 100 ms, which would show in the figure.
            while _DRAWN not in terminal.screen():
                assert time.monotonic() - began < 10, terminal.screen()
                time.sleep(0.005)
            delays.append(1000 * (time.monotonic() - began))
            terminal.keys("q")
            wait_for(lambda: _DRAWN not in terminal.screen())
            time.sleep(0.4)
    yield Figure("`prefix + A` to a drawn menu, 100 agents: median", median(delays), "ms", 100)
    yield Figure("`prefix + A` to a drawn menu, the first time", delays[0], "ms")
    yield Figure("Load average while the menu was timed", os.getloadavg()[0])
