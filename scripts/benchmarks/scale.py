"""10, 100 and 500 agents: all idle, with 5 of them busy, and with a tenth of them busy."""

import time
from collections.abc import Iterator, Sequence
from itertools import pairwise

from benchmarks import usage
from benchmarks.animation import working
from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, BadgeClock, Server, booted, crowd, expect_badges

_SIZES, _FEW = (10, 100, 500), 5
# One period of the sidecar's listing.
_SPAN = 20


def measure() -> Iterator[Figure]:
    cost: dict[tuple[int, int], float] = {}
    for size in _SIZES:
        with booted(Server()) as server:
            panes = crowd(server, size, attached=False)
            server.attach(120, 41)
            server.load()
            expect_badges(server, dict.fromkeys(panes, "idle"), 120)
            for busy in (0, _FEW, size // 10):
                used = _usage(server, panes, busy)
                cost[size, busy] = used.cpu_ms
                yield Figure(f"{size} panes, {busy} busy: CPU", used.cpu_ms, "ms/min")
            yield Figure(f"{size} panes: memory", used.memory_mib, "MiB")
            clock, began = BadgeClock(server), time.time()
            shown = clock.when(panes[0], "blocked", "send-keys", "-t", panes[0], "blocked\n")
            yield Figure(f"{size} panes: dialog to badge", 1000 * (shown - began), "ms", 1000)
    for less, more in pairwise(_SIZES):
        growth = cost[more, more // 10] / cost[less, less // 10]
        name = f"CPU, {more // 10} busy of {more} ÷ {less // 10} of {less}"
        yield Figure(name, growth, at_most=more / less)
    least, most = _SIZES[0], _SIZES[-1]
    yield Figure(f"CPU, {_FEW} busy of {most} ÷ of {least}", cost[most, _FEW] / cost[least, _FEW])


def _usage(server: Server, panes: Sequence[str], count: int) -> usage.Usage:
    busy = panes[:count]
    idle = dict.fromkeys(panes, "idle")
    with working({server: busy}):
        badges = idle | dict.fromkeys(busy, "running")
        expect_badges(server, badges, 30)
        time.sleep(SETTLE)
        used = usage.of_plugin(server, _SPAN)
        expect_badges(server, badges)
    for pane in busy:
        server.type(pane, "idle")
    expect_badges(server, idle, 30)
    return used
