"""The time and the memory that one command takes."""

import contextlib
import subprocess
import time
from collections.abc import Mapping, Sequence

import psutil


def seconds(command: Sequence[str], environment: Mapping[str, str]) -> float:
    began = time.monotonic()
    # With /dev/null as its output, grep would stop at the first match.
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, bufsize=0) as process:
        while process.stdout and process.stdout.read(1 << 16):
            pass
    return time.monotonic() - began


def peak_mib(command: Sequence[str], environment: Mapping[str, str]) -> float:
    """Return the highest sum of the resident sets of a command and its children."""
    peak = 0
    with psutil.Popen(command, env=environment, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            with contextlib.suppress(psutil.Error):
                family = (process, *process.children(recursive=True))
                peak = max(peak, sum(each.memory_info().rss for each in family))
            time.sleep(0.005)
    return peak / (1 << 20)
