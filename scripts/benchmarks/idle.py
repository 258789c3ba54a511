"""100 agents, none of which writes anything."""

import time
from collections.abc import Iterator

from benchmarks import usage
from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, Server, booted, crowd, expect_badges


def measure() -> Iterator[Figure]:
    with booted(Server()) as server:
        ours, poller = beside_poller(server, 100)
        # Restoring is among the last features to be made, so this makes them all.
        server.cli("restore", "--dry-run")
        loaded = usage.of_plugin(server, 1)
    yield from usage.compared("100 idle", ours, poller, at_most=0.04)
    yield Figure("100 idle: forks", ours.forks, "a minute", 12)
    yield Figure("100 idle: memory", ours.memory_mib, "MiB", 35)
    yield Figure("100 idle: memory with every feature loaded", loaded.memory_mib, "MiB")


def beside_poller(server: Server, size: int) -> tuple[usage.Usage, usage.Usage]:
    """Start that many idle stand-ins, and return what the plugin and the poller use."""
    panes = crowd(server, size)
    badges = dict.fromkeys(panes, "idle")
    poller = usage.of_poller(server, 30)
    server.load()
    expect_badges(server, badges, 30)
    time.sleep(SETTLE)
    ours = usage.of_plugin(server, 60)
    expect_badges(server, badges)
    # A sidecar that hangs would leave the same badges.
    server.type(panes[-1], "blocked")
    expect_badges(server, badges | {panes[-1]: "blocked"}, 2)
    return ours, poller
