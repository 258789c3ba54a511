"""What `spawn` adds to the start of a real agent, against the same agent in a bare window."""

import os
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, BadgeClock, Lab, booted, wait_for

_ROUNDS = 5
# `spawn` keeps Codex out of its daemon, so the bare one stays out too.
_AGENTS = {
    "claude": ("Claude Code", "claude"),
    "codex-0.144": ("Codex 0.144", "codex-0.144"),
    "codex": ("Codex 0.177", "codex --no-daemon"),
}


def measure() -> Iterator[Figure]:
    for program, (label, command) in _AGENTS.items():
        kind = program.partition("-")[0]
        with booted(Lab()) as lab:
            lab.configure(f'[agents.{kind}]\ncommand = "{program}"\n')
            lab.attach()
            lab.load()
            time.sleep(SETTLE)
            clock = BadgeClock(lab)
            # An agent's very first start also sets up its home.
            _bare(lab, clock, command)
            rounds = [(_bare(lab, clock, command), _spawned(lab, kind)) for _ in range(_ROUNDS)]
        bare, spawned = (median(times) for times in zip(*rounds, strict=True))
        yield Figure(f"A bare start to an idle badge, {label}: median", bare, "ms")
        yield Figure(f"`spawn` over a bare start, {label}: median", spawned - bare, "ms", 500)
    yield Figure("Load average while `spawn` was timed", os.getloadavg()[0])


def _bare(lab: Lab, clock: BadgeClock, command: str) -> float:
    began = time.time()
    pane = lab.tmux("new-window", "-dP", "-F", "#{pane_id}", "-c", lab.work, f"exec {command}")
    took = clock.when(pane, "idle") - began
    _end(lab, pane)
    return 1000 * took


def _spawned(lab: Lab, kind: str) -> float:
    began = time.time()
    agent = lab.json("spawn", kind)["agent"]
    took = time.time() - began
    assert agent["state"] == "idle", agent
    _end(lab, agent["pane"])
    return 1000 * took


def _end(lab: Lab, pane: str) -> None:
    lab.cli("stop", pane)
    wait_for(lambda: pane not in lab.tmux("list-panes", "-aF", "#{pane_id}").split())
