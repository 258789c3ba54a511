"""Half an hour of agents that come, work, take messages and go."""

import itertools
import os
import re
import signal
import time
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import psutil

from benchmarks.figures import Figure
from benchmarks.rollout import Rollout
from benchmarks.servers import Server, booted, expect_badges, puppet, stand_in, wait_for

_WARM_UP, _REST = 5 * 60, 25 * 60
_AT_ONCE = 8
# An exited agent is kept in mind for five seconds.
_FORGOTTEN = 8
_LOG_FILE = 512 << 10


@dataclass(frozen=True)
class _Held:
    memory_mib: float
    descriptors: int
    watches: int
    threads: int


def measure() -> Iterator[Figure]:
    with booted(Server()) as server:
        server.attach()
        log = _fill_log(server)
        server.load()
        puppet.install(server)
        sidecar = psutil.Process(wait_for(lambda: server.json("sidecar", "status")["pid"]))
        numbers, sizes, errors, held = itertools.count(), [], set(), []
        for seconds in (_WARM_UP, _REST):
            for _ in _rounds(server, numbers, seconds):
                files = list(log.parent.glob(f"{log.name}*"))
                sizes.append(sum(file.stat().st_size for file in files))
                errors |= set(re.findall(r".*\nTraceback", log.read_text(errors="replace")))
            held.append(_held(server, sidecar))
        assert server.json("sidecar", "status")["pid"] == sidecar.pid
        store = log.with_name("store.sqlite").stat().st_size
    (early, late), case = held, "30 minutes"
    yield Figure(f"{case}: agents that came and went", 2 * len(sizes))
    yield Figure(f"{case}: memory after 5", early.memory_mib, "MiB")
    yield Figure(f"{case}: memory at the end ÷ that", late.memory_mib / early.memory_mib, "", 1.05)
    yield Figure(f"{case}: descriptors gained", late.descriptors - early.descriptors, "", 0)
    yield Figure(f"{case}: inotify watches gained", late.watches - early.watches, "", 0)
    yield Figure(f"{case}: threads gained", late.threads - early.threads)
    yield Figure(f"{case}: the log at its largest", max(sizes) / 1024, "KiB", 1024)
    yield Figure(f"{case}: errors in the log", len(errors), "", 0)
    yield Figure(f"{case}: store, for each agent", store / 1024 / (2 * len(sizes)), "KiB")


def _fill_log(server: Server) -> Path:
    """As it is after months, so that any growth shows."""
    log = Path(server.json("sidecar", "status")["log"])
    log.parent.mkdir(parents=True, mode=0o700)
    for file in (log, log.with_name(f"{log.name}.1")):
        file.write_bytes(b"\n" * (_LOG_FILE - 1000))
    return log


def _rounds(server: Server, numbers: Iterator[int], seconds: float) -> Iterator[None]:
    """In each, one agent is started by hand and one is spawned. At the end none is left."""
    deadline, living = time.monotonic() + seconds, deque[str]()
    while time.monotonic() < deadline:
        number = next(numbers)
        watch = server.popen("watch")
        rollout = Rollout(server, number)
        rollout.open()
        living.append(rollout.pane)
        for state in ("running", "blocked", "idle"):
            rollout.append()
            stand_in.show(server, rollout.pane, state)
        name = f"worker-{number}"
        server.cli("spawn", "puppet", "--name", name, "--prompt", f"task {number}", "--wait")
        server.cli("send", name, "slow")
        server.cli("send", name, "this one is held, and fails")
        server.cli("stop", name, *["--force"] * (number % 2))
        if len(living) > _AT_ONCE:
            _end(server, living.popleft(), number)
        watch.kill()
        watch.communicate()
        yield
    for number, pane in enumerate(living):
        _end(server, pane, number)


def _end(server: Server, pane: str, number: int) -> None:
    if number % 2:
        server.tmux("kill-pane", "-t", pane)
    else:
        os.kill(int(server.format("#{pane_pid}", pane)), signal.SIGKILL)


def _held(server: Server, sidecar: psutil.Process) -> _Held:
    expect_badges(server, {}, 10)
    time.sleep(_FORGOTTEN)
    about = "".join(file.read_text() for file in Path(f"/proc/{sidecar.pid}/fdinfo").iterdir())
    memory = sidecar.memory_info().rss / 2**20
    return _Held(memory, sidecar.num_fds(), about.count("inotify wd:"), sidecar.num_threads())
