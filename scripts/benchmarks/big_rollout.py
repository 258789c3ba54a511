"""A Codex whose rollout has grown to 1 GB, with a 30 MB line, beside one with a small rollout."""

import itertools
import os
import re
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median, quantiles

from benchmarks import usage
from benchmarks.figures import Figure
from benchmarks.rollout import Rollout
from benchmarks.servers import SETTLE, BadgeClock, Server, booted, wait_for

_SIZE, _LONG_LINE = 1 << 30, 30 << 20
_REPORTS, _APPENDS = 40, 30


def measure() -> Iterator[Figure]:
    with booted(Server()) as server:
        small, big = Rollout(server, 1), Rollout(server, 2)
        big.fill(_SIZE, _LONG_LINE)
        reporter = server.window("sleep 600")
        server.load()
        small.open()
        time.sleep(SETTLE)
        sidecar = server.json("sidecar", "status")["pid"]
        delay = _badge_timer(server, reporter)
        usual = [delay() for _ in range(_REPORTS)]

        began, before = time.time(), _bytes_read(sidecar)
        big.open()
        counting = []
        # Asking the sidecar how far it is would disturb what is being timed.
        while _bytes_read(sidecar) - before < _SIZE and time.time() - began < 300:
            counting.append(delay())
        took = time.time() - began
        wait_for(lambda: big.tokens()["lifetime_total"] == big.total, 30, big.tokens)

        costs = [
            [_append_cost(server, each, sidecar) for each in (small, big)] for _ in range(_APPENDS)
        ]
        in_small, in_big = map(median, zip(*costs, strict=True))
        wrong = abs(big.tokens()["lifetime_total"] - big.total)
        peak = _number(Path(f"/proc/{sidecar}/status"), "VmHWM") / 1024

    case = "1 GB rollout"
    yield Figure(f"{case}: time to count it", took, "s")
    for when, delays in (("without it", usual), ("while counting", counting)):
        yield Figure(f"{case}: badge {when}, median", median(delays), "ms")
        yield Figure(f"{case}: badge {when}, 90th percentile", quantiles(delays, n=10)[-1], "ms")
    yield Figure(f"{case}: median badge later by", median(counting) - median(usual), "ms", 10)
    yield Figure(f"{case}: sidecar's peak memory", peak, "MiB", 80)
    yield Figure(f"{case}: CPU for an appended record", in_big, "ms")
    yield Figure(f"{case}: that ÷ in a small file", in_big / in_small, at_most=1.25)
    yield Figure(f"{case}: tokens miscounted", wrong, at_most=0)
    yield Figure(f"{case}: load average", os.getloadavg()[0])


def _append_cost(server: Server, rollout: Rollout, sidecar: int) -> float:
    """The sidecar's CPU, in ms, for one more record and the look that takes it in."""
    before = usage.own_cpu_ms(sidecar)
    rollout.append()
    # Otherwise a record that changes no state waits three seconds for its look.
    server.type(rollout.pane, "idle")
    time.sleep(0.5)
    return usage.own_cpu_ms(sidecar) - before


def _badge_timer(server: Server, pane: str) -> Callable[[], float]:
    clock, states = BadgeClock(server), itertools.cycle(("running", "idle"))

    def delay() -> float:
        time.sleep(0.13)
        state, began = next(states), time.time()
        shown = clock.when(pane, state, "set-option", "-p", "-t", pane, "@agent-report", state)
        return float(1000 * (shown - began))

    return delay


def _bytes_read(pid: int) -> int:
    return _number(Path(f"/proc/{pid}/io"), "rchar")


def _number(file: Path, name: str) -> int:
    return int(re.findall(rf"{name}:\s*(\d+)", file.read_text())[0])
