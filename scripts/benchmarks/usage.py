"""CPU, forks and memory over a span of time, for the plugin and for the poller."""

import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.figures import Figure
from benchmarks.servers import Server


@dataclass(frozen=True)
class Usage:
    """Rates are per minute. CPU includes the tmux server's; memory does not."""

    cpu_ms: float
    server_cpu_ms: float
    forks: float
    memory_mib: float


def of_plugin(server: Server, seconds: float) -> Usage:
    # Until it has become tmux, a child of the sidecar has the sidecar's command line.
    pids = {process.pid for process in server.plugin_processes()}
    time.sleep(0.2)
    pids &= {process.pid for process in server.plugin_processes()}
    return of_processes(server, list(pids), seconds)


def of_poller(server: Server, seconds: float) -> Usage:
    """For a server without the plugin."""
    command = [sys.executable, "-I", str(Path(__file__).with_name("poller.py")), str(server.socket)]
    with subprocess.Popen(command, env=server.env, stdout=subprocess.PIPE) as poller:
        try:
            assert poller.stdout
            poller.stdout.readline()
            # Starting between two rounds makes the span hold a whole number of them.
            time.sleep(0.5)
            usage = of_processes(server, [poller.pid], seconds)
            assert poller.poll() is None, "the poller ended early"
            return usage
        finally:
            poller.kill()


def compared(case: str, ours: Usage, poller: Usage, *, at_most: float) -> Iterator[Figure]:
    for whose, used in (("poller's", poller), ("our", ours)):
        yield Figure(f"{case}: {whose} CPU", used.cpu_ms, "ms/min")
        yield Figure(f"{case}: of that, tmux server", used.server_cpu_ms, "ms/min")
    yield Figure(f"{case}: ours ÷ poller's", ours.cpu_ms / poller.cpu_ms, at_most=at_most)


def of_processes(server: Server, pids: Sequence[int], seconds: float) -> Usage:
    tmux = int(server.format("#{pid}"))

    def counters() -> tuple[float, float, float]:
        return sum(map(_cpu_ms, pids)), _cpu_ms(tmux), _last_pid()

    before = counters()
    time.sleep(seconds)
    own, served, forks = ((b - a) * 60 / seconds for a, b in zip(before, counters(), strict=True))
    memory = sum(psutil.Process(pid).memory_info().rss for pid in pids)
    return Usage(own + served, served, forks, memory / 2**20)


def own_cpu_ms(pid: int) -> float:
    # The id that clock_getcpuclockid(3) gives. That clock counts nanoseconds, and /proc 10 ms.
    return 1000 * time.clock_gettime(~pid << 3 | 2)


def _cpu_ms(pid: int) -> float:
    """A process and the children that it has reaped."""
    times = psutil.Process(pid).cpu_times()
    return own_cpu_ms(pid) + 1000 * (times.children_user + times.children_system)


def _last_pid() -> int:
    """Pids are given out in order, and nothing else runs in the scenario's namespace."""
    return int(Path("/proc/loadavg").read_text().split()[-1])
