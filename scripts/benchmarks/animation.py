"""Stand-ins in a turn, which redraw a spinner, a timer and their title ten times a second."""

import contextlib
import itertools
import random
import re
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor

from benchmarks.servers import Server

# Not ten frames, or a look once a second would always find the same one.
_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇"


@contextlib.contextmanager
def working(busy: Mapping[Server, Sequence[str]]) -> Iterator[None]:
    """One clock for all the servers, so that neither keeps waking just behind the other."""
    if not any(busy.values()):
        yield
        return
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
