"""A Codex whose rollout has grown to 1 GB, with a 30 MB line, beside one with a small rollout."""

import itertools
import json
import os
import re
import shlex
import time
from collections.abc import Callable, Iterator
from datetime import datetime, timezone
from pathlib import Path
from statistics import median, quantiles

from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, BadgeClock, Server, booted, stand_in, wait_for

_SIZE, _LONG_LINE = 1 << 30, 30 << 20
_CALL = {"input_tokens": 1000, "cached_input_tokens": 400, "output_tokens": 50}
_CALL_TOKENS = 1050
_REPORTS, _APPENDS = 40, 30


def measure() -> Iterator[Figure]:
    with booted(Server()) as server:
        small, big = _Rollout(server, 1), _Rollout(server, 2)
        big.fill()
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

        costs = [(small.append_cost(sidecar), big.append_cost(sidecar)) for _ in range(_APPENDS)]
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


class _Rollout:
    """In the scratch home, so that it is deleted with the server."""

    def __init__(self, server: Server, number: int) -> None:
        self._server, self._pane, self._calls = server, "", 0
        self._thread = f"01900000-0000-7000-8000-{number:012}"
        day = server.home / ".codex/sessions/2026/01/01"
        day.mkdir(parents=True, exist_ok=True)
        self._path = day / f"rollout-2026-01-01T00-00-00-{self._thread}.jsonl"
        meta = {"id": self._thread, "cwd": str(server.work), "cli_version": "0.177.3"}
        self._path.write_bytes(_line("session_meta", meta) + self._call())

    @property
    def total(self) -> int:
        return self._calls * _CALL_TOKENS

    def fill(self) -> None:
        """One model call for each 8 kB of tool output."""
        output = _output(8 << 10)
        with self._path.open("ab") as file:
            for size, then in ((_SIZE // 2, _output(_LONG_LINE)), (_SIZE, b"")):
                while file.tell() < size:
                    file.write(output + self._call())
                file.write(then)
            # Writing it back would otherwise go on during the measurements.
            os.fsync(file.fileno())

    def open(self) -> None:
        words = (shlex.quote(str(path)) for path in (stand_in.install(self._server), self._path))
        self._pane = self._server.window("exec {} 3>>{}".format(*words))
        wait_for(lambda: self._server.option(self._pane, "@agent-state"))

    def tokens(self) -> dict[str, int]:
        return dict(self._server.agent(self._pane)["tokens"])

    def append_cost(self, sidecar: int) -> float:
        """The sidecar's CPU, in ms, for one more record and the look that takes it in."""
        clock = ~sidecar << 3 | 2
        before = time.clock_gettime(clock)
        with self._path.open("ab") as file:
            file.write(self._call())
        # Otherwise a record that changes no state waits three seconds for its look.
        self._server.type(self._pane, "idle")
        time.sleep(0.5)
        return 1000 * (time.clock_gettime(clock) - before)

    def _call(self) -> bytes:
        self._calls += 1
        so_far = {name: count * self._calls for name, count in _CALL.items()}
        usage = {"thread_id": self._thread, "usage": _CALL, "thread_token_usage": so_far}
        info = {"total_token_usage": so_far, "last_token_usage": _CALL}
        count = {"type": "token_count", "info": info}
        return _line("token_usage_record", usage) + _line("event_msg", count)


def _line(kind: str, payload: object) -> bytes:
    now = datetime.now(timezone.utc).isoformat(timespec="milliseconds").replace("+00:00", "Z")
    record = {"timestamp": now, "ordinal": 0, "type": kind, "payload": payload}
    return json.dumps(record, separators=(",", ":")).encode() + b"\n"


def _output(size: int) -> bytes:
    row = 'tests/test_parser.py:41: assert parse("a token") == expected\n'
    text = row * (size // len(row))
    return _line("response_item", {"type": "function_call_output", "output": text})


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
