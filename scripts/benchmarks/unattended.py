"""Ten planned retries and ten chains, against the same agents with no message."""

import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from benchmarks import usage
from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, Server, booted, expect_badges, subscriber

_PAIRS, _SECONDS = 10, 120


def measure() -> Iterator[Figure]:
    with booted(Server()) as plain, booted(Server()) as ours:
        badges = {plain: _at_a_limit(plain), ours: _at_a_limit(ours)}
        for number in range(_PAIRS):
            ours.cli("retry", f"limited-{number}")
            ours.cli("send", f"next-{number}", "go on", "--after", f"limited-{number}")
        time.sleep(SETTLE)
        with ThreadPoolExecutor() as pool:
            without, with_them = pool.map(lambda each: usage.of_plugin(each, _SECONDS), badges)
        for server, wanted in badges.items():
            expect_badges(server, wanted)
        reasons = [each["reason"] for each in subscriber.outbox(ours) if each["status"] == "held"]
        assert reasons == ["usage_limit", "after"] * _PAIRS, reasons
    yield Figure("20 agents, no message: CPU", without.cpu_ms, "ms/min")
    yield Figure("20 agents, 10 retries and 10 chains wait: CPU", with_them.cpu_ms, "ms/min")
    yield Figure("Retries and chains ÷ no message", with_them.cpu_ms / without.cpu_ms, "", 1.1)


def _at_a_limit(server: Server) -> dict[str, str]:
    """Start ten agents that meet a limit of five hours, and ten idle ones of another account."""
    server.attach(120, 41)
    limited = subscriber.Account(server).start(*(f"limited-{n}" for n in range(_PAIRS)))
    idle = subscriber.Account(server, "other").start(*(f"next-{n}" for n in range(_PAIRS)))
    for pane in limited:
        server.type(pane, "limit 18000")
        server.wait_state(pane, "error")
    return dict.fromkeys(limited, "error") | dict.fromkeys(idle, "idle")
