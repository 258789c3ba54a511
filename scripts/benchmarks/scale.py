"""10, 100 and 500 agents: all idle, with 5 of them busy, and with a tenth of them busy."""

import time
from collections.abc import Iterator, Sequence
from itertools import pairwise

from benchmarks import usage
from benchmarks.animation import working
from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, BadgeClock, Server, booted, crowd, expect_badges, wait_for

_SIZES, _FEW = (10, 100, 500), 5
# One period of the sidecar's listing.
_SPAN = 20


def measure() -> Iterator[Figure]:
    own: dict[tuple[int, int], float] = {}
    for size in _SIZES:
        with booted(Server()) as server:
            panes = crowd(server, size, attached=False)
            server.attach(120, 41)
            with working({server: panes[: size // 10]}):
                bare = usage.of_processes(server, [], _SPAN / 2)
            _rest(server, panes[: size // 10])
            server.load()
            expect_badges(server, dict.fromkeys(panes, "idle"), 120)
            for busy in (0, _FEW, size // 10):
                used = _usage(server, panes, busy)
                own[size, busy] = used.cpu_ms - used.server_cpu_ms
                yield Figure(f"{size} panes, {busy} busy: sidecar's CPU", own[size, busy], "ms/min")
            tmux = f"{size} panes, {size // 10} busy: tmux's CPU"
            yield Figure(f"{tmux} without the plugin", bare.server_cpu_ms, "ms/min")
            yield Figure(f"{tmux} with it ÷ that", used.server_cpu_ms / bare.server_cpu_ms)
            yield Figure(f"{size} panes: memory", used.memory_mib, "MiB")
            clock, began = BadgeClock(server), time.time()
            shown = clock.when(panes[-1], "blocked", "send-keys", "-t", panes[-1], "blocked\n")
            yield Figure(f"{size} panes: dialog to badge", 1000 * (shown - began), "ms", 1000)
    for less, more in pairwise(_SIZES):
        growth = own[more, more // 10] / own[less, less // 10]
        name = f"Sidecar's CPU, {more // 10} busy of {more} ÷ {less // 10} of {less}"
        yield Figure(name, growth, at_most=more / less)
    least, most = _SIZES[0], _SIZES[-1]
    growth = own[most, _FEW] / own[least, _FEW]
    yield Figure(f"Sidecar's CPU, {_FEW} busy of {most} ÷ {_FEW} of {least}", growth)


def _usage(server: Server, panes: Sequence[str], count: int) -> usage.Usage:
    busy, idle = panes[:count], dict.fromkeys(panes, "idle")
    with working({server: busy}):
        badges = idle | dict.fromkeys(busy, "running")
        expect_badges(server, badges, 30)
        time.sleep(SETTLE)
        used = usage.of_plugin(server, _SPAN)
        expect_badges(server, badges)
    _rest(server, busy)
    expect_badges(server, idle, 30)
    return used


def _rest(server: Server, panes: Sequence[str]) -> None:
    for pane in panes:
        server.type(pane, "idle")
    wait_for(lambda: not any("Working" in server.screen(pane) for pane in panes), 30)
