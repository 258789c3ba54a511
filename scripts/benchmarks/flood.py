"""One agent's badge, while another agent's pane and a shell's pane write as fast as they can."""

import itertools
import shlex
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, BadgeClock, Server, booted, crowd, expect_badges, wait_for

_CHANGES = 30
_LINE = "\033[31mtests/test_parser.py:41:\033[0m assert parse('a token') == expected"


def measure() -> Iterator[Figure]:
    with booted(Server()) as server:
        shown, other, *_ = panes = crowd(server)
        server.load()
        expect_badges(server, dict.fromkeys(panes, "idle"), 30)
        time.sleep(SETTLE)
        calm = _delays(server, other)
        flood = f"exec yes {shlex.quote(_LINE)}"
        floods = [
            server.window(flood),
            server.window(f"{flood} >{server.format('#{pane_tty}', shown)}"),
        ]
        wait_for(lambda: "test_parser" in server.screen(shown))
        flooded = _delays(server, other)
        assert all(server.format("#{pane_current_command}", pane) == "yes" for pane in floods)
    yield Figure("Screen to badge, 100 agents: median", median(calm), "ms")
    yield Figure("Screen to badge, beside two floods: median", median(flooded), "ms")
    yield Figure("Screen to badge, beside two floods: worst", max(flooded), "ms", 1000)


def _delays(server: Server, pane: str) -> list[float]:
    clock, delays = BadgeClock(server), []
    for state in itertools.islice(itertools.cycle(("running", "blocked", "complete")), _CHANGES):
        time.sleep(0.7)
        began = time.time()
        shown = clock.when(pane, state, "send-keys", "-t", pane, f"{state}\n")
        delays.append(1000 * (shown - began))
    return delays
