"""What runs again and again, with few exited agents in the store and with many."""

import time
from collections.abc import Callable, Iterator
from statistics import median

import psutil

from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, Server, booted, history, stand_in, wait_for
from benchmarks.usage import own_cpu_ms

# The fewest already fill the monitor's screen.
_SIZES = (100, 1000, 10_000)
_SECONDS, _REPEATS = 20, 9


def measure() -> Iterator[Figure]:
    found = {size: _costs(size) for size in _SIZES}
    for name, least in found[_SIZES[0]].items():
        unit = "ms/min" if name == "an open monitor" else "ms"
        for size in _SIZES:
            yield Figure(f"{size:,} exited: CPU for {name}", found[size][name], unit)
        ratio = found[_SIZES[-1]][name] / least
        yield Figure(f"{_SIZES[-1]:,} ÷ {_SIZES[0]} exited: {name}", ratio, at_most=1.5)


def _costs(size: int) -> dict[str, float]:
    with booted(Server()) as server:
        history.give_history(server, size)
        server.tmux("set-option", "-g", "@agents-monitor-key", "M")
        server.load()
        stand_in.start(server, "running")
        terminal = server.attach(120, 41)
        sidecar = server.json("sidecar", "status")["pid"]
        time.sleep(SETTLE)

        def command(word: str) -> float:
            before = own_cpu_ms(sidecar)
            server.cli(word)
            return own_cpu_ms(sidecar) - before

        def popup(key: str, shown: str, closing: str) -> float:
            before = own_cpu_ms(sidecar)
            terminal.keys("C-b", key)
            terminal.wait_text(shown, 60)
            terminal.keys(closing)
            wait_for(lambda: "┌" not in terminal.screen(), 60)
            return own_cpu_ms(sidecar) - before

        jobs: dict[str, Callable[[], float]] = {
            "`list`": lambda: command("list"),
            "`outbox`": lambda: command("outbox"),
            "the menu": lambda: popup("A", "codex-1  running", "Escape"),
            "the prompt": lambda: popup("S", "To: ", "C-c"),
            "opening the monitor": lambda: popup("M", "q quit", "q"),
        }
        costs = {name: median(job() for _ in range(_REPEATS)) for name, job in jobs.items()}
        others = set(server.processes())
        terminal.keys("C-b", "M")
        terminal.wait_text(f"1 of {size + 1}", 60)
        time.sleep(2)
        monitor = max(set(server.processes()) - others, key=psutil.Process.num_threads).pid
        before = own_cpu_ms(sidecar) + own_cpu_ms(monitor)
        time.sleep(_SECONDS)
        used = own_cpu_ms(sidecar) + own_cpu_ms(monitor) - before
        return {"an open monitor": used * 60 / _SECONDS, **costs}
