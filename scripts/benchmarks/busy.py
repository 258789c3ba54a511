"""5 agents among 100 that redraw a spinner, a timer and their title ten times a second."""

import contextlib
import itertools
import random
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from benchmarks import usage
from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, Server, booted, crowd, expect_badges

# Not ten frames, or a look once a second would always find the same one.
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇"


def measure() -> Iterator[Figure]:
    yield from _compare("5 of 100 busy, no client", attached=False)
    # tmux draws the status line again, with its badges, for each new title in the client's session.
    yield from _compare("5 of 100 busy, in a client's session", attached=True)


def _compare(case: str, *, attached: bool) -> Iterator[Figure]:
    """On twin servers at once, because tmux's own share is large and drifts with the machine."""
    with booted(Server()) as server, booted(Server()) as twin, ThreadPoolExecutor(1) as pool:
        panes, twins = crowd(server, attached=attached), crowd(twin, attached=attached)
        busy = panes[:5]
        badges = dict.fromkeys(panes, "idle") | dict.fromkeys(busy, "running")
        with _working({server: busy, twin: twins[:5]}):
            server.load()
            expect_badges(server, badges, 30)
            time.sleep(SETTLE)
            polled = pool.submit(usage.of_poller, twin, 40)
            ours, poller = usage.of_plugin(server, 40), polled.result()
            expect_badges(server, badges)
        for pane in busy:
            server.type(pane, "complete")
        expect_badges(server, badges | dict.fromkeys(busy, "complete"), 2)
    yield from usage.compared(case, ours, poller, at_most=1)


@contextlib.contextmanager
def _working(busy: Mapping[Server, Sequence[str]]) -> Iterator[None]:
    """One clock for all the servers, so that neither keeps waking just behind the other."""
    ttys = []
    for panes in zip(*busy.values(), strict=True):
        for server, pane in zip(busy, panes, strict=True):
            server.type(pane, "running")
            server.wait_text(pane, "Working")
            ttys.append(server.format("#{pane_tty}", pane))
    lines = enumerate(server.screen(pane, ansi=True).split("\n"), 1)
    row, line = next((row, line) for row, line in lines if re.search(r"\(\d+s", line))
    stop = threading.Event()
    with ThreadPoolExecutor(1) as pool:
        animation = pool.submit(_animate, ttys, row, line, stop)
        try:
            yield
        finally:
            stop.set()
        animation.result()


def _animate(ttys: Sequence[str], row: int, line: str, stop: threading.Event) -> None:
    """The terminals take turns, as real agents are not in step."""
    # At exact intervals, one of two identical servers can pay a tenth more for a whole run.
    jitter = random.Random(0)
    began, gap = time.monotonic(), 0.1 / len(ttys)
    with contextlib.ExitStack() as files:
        terminals = [files.enter_context(open(tty, "wb", buffering=0)) for tty in ttys]
        for step, terminal in enumerate(itertools.cycle(terminals)):
            if stop.wait(began + (step + jitter.random() / 2) * gap - time.monotonic()):
                return
            frame = step // len(ttys)
            timed = re.sub(r"\(\d+s", f"({frame // 10 % 60}s", line)
            title = f"\033]2;{_SPINNER[frame % len(_SPINNER)]} work\007"
            terminal.write(f"{title}\0337\033[{row}H{timed}\033[K\0338".encode())
