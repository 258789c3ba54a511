"""`search` beside `grep -ri`, on 1 GB of records and on ten times as much."""

import contextlib
import os
import subprocess
import time
from collections.abc import Iterator, Mapping, Sequence
from statistics import median

import psutil

from benchmarks import record_corpus
from benchmarks.figures import Figure
from benchmarks.servers import Server

_SIZE, _FILES = 1 << 30, 2000
# Each word, and whether anyone says it.
_WORDS = {
    "a rare word": (record_corpus.RARE_WORD, True),
    "an absent word": ("kumquat", False),
    "a common word": (record_corpus.COMMON_WORD, True),
    "a word only in tool output": (record_corpus.OUTPUT_WORD, False),
    "a word with an accent": (record_corpus.ACCENTED_WORD.lower(), True),
    "a key of the JSON": ("type", False),
}


def measure() -> Iterator[Figure]:
    return _measure(times=1, runs=5)


def measure_tenfold() -> Iterator[Figure]:
    return _measure(times=10, runs=1)


def _measure(times: int, runs: int) -> Iterator[Figure]:
    # Its tmux server is never started, since a search needs none.
    with contextlib.closing(Server()) as server:
        record_corpus.write_corpus(server.home, times * _SIZE, times * _FILES)
        os.sync()
        case, peaks = f"Search, {times} GB", []
        for name, (word, is_said) in _WORDS.items():
            search = [str(server.launcher), "-S", str(server.socket), "search", "--json", word]
            grep = ["grep", "-ri", word, str(server.home / ".claude"), str(server.home / ".codex")]
            answer = server.json("search", word)
            if bool(answer["matches"]) != is_said or answer["warnings"]:
                raise AssertionError(f"the search for {word} is wrong: {str(answer)[:500]}")
            pairs = [[_seconds(each, server.env) for each in (search, grep)] for _ in range(runs)]
            ours, greps = map(median, zip(*pairs, strict=True))
            peaks.append(_peak_mib(search, server.env))
            yield Figure(f"{case}, {name}", ours, "s")
            yield Figure(f"{case}, {name}: ÷ `grep -ri`", ours / greps, at_most=3)
        yield Figure(f"{case}: peak memory", max(peaks), "MiB", 100)
        yield Figure(f"{case}: load average", os.getloadavg()[0])


def _seconds(command: Sequence[str], environment: Mapping[str, str]) -> float:
    began = time.monotonic()
    # With /dev/null as its output, grep would stop at the first match.
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, bufsize=0) as process:
        while process.stdout and process.stdout.read(1 << 16):
            pass
    return time.monotonic() - began


def _peak_mib(command: Sequence[str], environment: Mapping[str, str]) -> float:
    """Return the highest sum of the resident sets of a command and its children."""
    peak = 0
    with psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.005)
    return peak / (1 << 20)
