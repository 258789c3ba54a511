"""5 agents among 100 that are in a turn."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks import usage
from benchmarks.animation import working
from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, Server, booted, crowd, expect_badges


def measure() -> Iterator[Figure]:
    yield from _compare("5 of 100 busy, no client", attached=False)
    # tmux draws the status line again, with its badges, for each new title in the client's session.
    yield from _compare("5 of 100 busy, in a client's session", attached=True)


def _compare(case: str, *, attached: bool) -> Iterator[Figure]:
    """On twin servers at once, because tmux's own share is large and drifts with the machine."""
    with booted(Server()) as server, booted(Server()) as twin, ThreadPoolExecutor(1) as pool:
        panes, twins = crowd(server, attached=attached), crowd(twin, attached=attached)
        busy = panes[:5]
        badges = dict.fromkeys(panes, "idle") | dict.fromkeys(busy, "running")
        with working({server: busy, twin: twins[:5]}):
            server.load()
            expect_badges(server, badges, 30)
            time.sleep(SETTLE)
            polled = pool.submit(usage.of_poller, twin, 40)
            ours, poller = usage.of_plugin(server, 40), polled.result()
            expect_badges(server, badges)
        for pane in busy:
            server.type(pane, "complete")
        # A stand-in has no record, so its first turn's end waits 2 s for one to appear.
        expect_badges(server, badges | dict.fromkeys(busy, "complete"), 2 + 2)
    yield from usage.compared(case, ours, poller, at_most=1.05 if attached else 1)
