"""`usage` beside ccusage, on 1 GB of records and on ten times as much."""

import contextlib
import json
import os
import shutil
import subprocess
from collections.abc import Iterator
from statistics import median

from benchmarks import record_corpus
from benchmarks.command_cost import peak_mib, seconds
from benchmarks.figures import Figure
from benchmarks.servers import Server

_SIZE, _FILES = 1 << 30, 2000


def measure() -> Iterator[Figure]:
    return _measure(times=1, runs=9)


def measure_tenfold() -> Iterator[Figure]:
    return _measure(times=10, runs=3)


def _measure(times: int, runs: int) -> Iterator[Figure]:
    # Its tmux server is never started, since `usage` needs none.
    with contextlib.closing(Server()) as server:
        corpus = record_corpus.write_corpus(server.home, times * _SIZE, times * _FILES)
        os.sync()
        tools = f"{os.environ['LAB_AGENTS']}/bin"
        env = {**server.env, "PATH": f"{tools}:{server.env['PATH']}"}
        usage = [str(server.launcher), "-S", str(server.socket), "usage", "--json"]
        ccusage = [f"{tools}/ccusage", "daily", "--json", "--offline"]

        def empty_the_cache() -> None:
            shutil.rmtree(server.home / ".cache/tmux-agents")

        ours = server.json("usage")["total"]
        theirs = json.loads(subprocess.check_output(ccusage, env=env))["totals"]
        timings = []
        for _ in range(runs):
            empty_the_cache()
            timings.append([seconds(each, env) for each in (usage, usage, ccusage)])
        first, second, peer = map(median, zip(*timings, strict=True))
        empty_the_cache()
        peaks = [peak_mib(each, env) for each in (usage, usage, ccusage)]

    case, wrong = f"Usage, {times} GB", abs(ours["total"] - sum(corpus.tokens.values()))
    yield Figure(f"{case}: first run", first, "s")
    yield Figure(f"{case}: ccusage", peer, "s")
    yield Figure(f"{case}: first run ÷ ccusage", first / peer, at_most=1)
    yield Figure(f"{case}: second run", second, "s", 2 if times == 1 else None)
    yield Figure(f"{case}: peak memory", max(peaks[:2]), "MiB", 100)
    yield Figure(f"{case}: ccusage's peak memory", peaks[2], "MiB")
    yield Figure(f"{case}: tokens miscounted", wrong, at_most=0)
    apart = round(abs(ours["cost"] - theirs["totalCost"]), 2)
    yield Figure(f"{case}: dollars apart from ccusage", apart, at_most=0)
    yield Figure(f"{case}: load average", os.getloadavg()[0])
