"""How long `agents.tmux` holds up tmux, once its environment is built."""

import time
from collections.abc import Iterator
from statistics import median

from benchmarks.figures import Figure
from benchmarks.servers import Server, booted, wait_for

_SERVERS = 9


def measure() -> Iterator[Figure]:
    first, again = zip(*(_load_twice() for _ in range(_SERVERS)), strict=True)
    yield Figure("`agents.tmux`, first load: median", median(first), "ms", 80)
    yield Figure("`agents.tmux`, reload: median", median(again), "ms", 80)


def _load_twice() -> tuple[float, float]:
    with booted(Server()) as server:
        first = _load(server)
        # Had it failed, it would have left the work to the background.
        assert "@agents-summary" in server.tmux("show-options", "-gv", "status-right")
        wait_for(lambda: server.json("sidecar", "status")["pid"])
        return first, _load(server)


def _load(server: Server) -> float:
    began = time.monotonic()
    server.load()
    return 1000 * (time.monotonic() - began)
