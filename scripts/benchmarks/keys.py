"""From a key to what it draws, on a real client beside 100 agents."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, Server, booted, crowd, expect_badges, wait_for

_OPENINGS = 15


def measure() -> Iterator[Figure]:
    with booted(Server()) as server:
        panes = crowd(server, attached=False)
        terminal = server.attach()
        server.load()
        expect_badges(server, dict.fromkeys(panes, "idle"), 30)
        time.sleep(SETTLE)

        def opening(key: str, drawn: str, close: str) -> float:
            began = time.monotonic()
            terminal.keys("C-b", key)
            # `wait_for` slows down to a look every 100 ms, which would show in the figure.
            while drawn not in terminal.screen():
                assert time.monotonic() - began < 10, terminal.screen()
                time.sleep(0.005)
            took = 1000 * (time.monotonic() - began)
            terminal.keys(close)
            wait_for(lambda: "┌" not in terminal.screen())
            time.sleep(0.4)
            return took

        menus = [opening("A", "New agent", "q") for _ in range(_OPENINGS)]
        prompts = [opening("S", "To: ", "C-c") for _ in range(_OPENINGS)]
    yield Figure("`prefix + A` to a drawn menu, 100 agents: median", median(menus), "ms", 80)
    yield Figure("`prefix + A` to a drawn menu, the first time", menus[0], "ms")
    yield Figure("`prefix + S` to a drawn prompt, 100 agents: median", median(prompts), "ms", 400)
