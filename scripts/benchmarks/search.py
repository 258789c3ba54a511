"""`search` beside `grep -ri`, on 1 GB of records and on ten times as much."""

import contextlib
import os
from collections.abc import Iterator
from statistics import median

from benchmarks import record_corpus
from benchmarks.command_cost import peak_mib, seconds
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
            pairs = [[seconds(each, server.env) for each in (search, grep)] for _ in range(runs)]
            ours, greps = map(median, zip(*pairs, strict=True))
            peaks.append(peak_mib(search, server.env))
            yield Figure(f"{case}, {name}", ours, "s")
            yield Figure(f"{case}, {name}: ÷ `grep -ri`", ours / greps, at_most=3)
        yield Figure(f"{case}: peak memory", max(peaks), "MiB", 100)
        yield Figure(f"{case}: load average", os.getloadavg()[0])
