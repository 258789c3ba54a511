"""From another tool's `set-option @agent-report` to the badge, beside 100 idle agents."""

import itertools
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, BadgeClock, Server, booted, crowd, expect_badges

_REPORTS = 21


def measure() -> Iterator[Figure]:
    delays = []
    with booted(Server()) as server:
        agents = crowd(server)
        pane = server.window("sleep 600")
        server.load()
        expect_badges(server, dict.fromkeys(agents, "idle"), 30)
        time.sleep(SETTLE)
        clock = BadgeClock(server)
        states = itertools.cycle(("running", "blocked", "complete"))
        for state in itertools.islice(states, _REPORTS):
            began = time.time()
            shown = clock.when(pane, state, "set-option", "-p", "-t", pane, "@agent-report", state)
            delays.append(1000 * (shown - began))
            time.sleep(0.23)
    yield Figure("`@agent-report` to badge: median", median(delays), "ms", 120)
