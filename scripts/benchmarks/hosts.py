"""20 hosts with 25 stand-ins each, every one behind an sshd of its own."""

import contextlib
import statistics
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import psutil

from benchmarks import usage
from benchmarks.figures import Figure
from benchmarks.servers import (
    SETTLE,
    BadgeClock,
    Server,
    booted,
    expect_badges,
    gateways,
    hosts,
    stand_in,
    wait_for,
)

_HOSTS, _AGENTS, _SPAN = 20, 25, 120
_BLOCKED = "@agent-count-blocked"


def measure() -> Iterator[Figure]:
    with contextlib.ExitStack() as stack:
        boxes = {f"box{n}": stack.enter_context(booted(Server())) for n in range(_HOSTS)}
        panes = {name: _filled(box) for name, box in boxes.items()}
        tables = [
            _table(name, box, stack.enter_context(gateways.sshd(box)))
            for name, box in boxes.items()
        ]
        here = stack.enter_context(booted(Server()))
        here.attach(120, 41)
        here.load()
        time.sleep(SETTLE)
        alone = usage.of_plugin(here, _SPAN)

        here.configure("".join(tables))
        here.load()
        _expect(here, "idle", _HOSTS * _AGENTS, 120)
        time.sleep(SETTLE)
        linked = usage.of_plugin(here, _SPAN)
        yield Figure("No host: CPU", alone.cpu_ms, "ms/min")
        yield Figure("No host: memory", alone.memory_mib, "MiB")
        yield Figure("20 idle hosts: CPU", linked.cpu_ms, "ms/min")
        # All 21 sidecars list their panes three times a minute, and a span may catch one more.
        more_forks = (linked.forks - alone.forks) / _HOSTS
        yield Figure(
            "20 idle hosts: more forks for each, at both ends", more_forks, "a minute", 0.25
        )

        lags = list(_lags(here, boxes, panes))
        yield Figure("A host's badge to ours: median", statistics.median(lags), "ms", 100)
        yield Figure("A host's badge to ours: worst", max(lags), "ms", 100)
        yield Figure("20 hosts, 500 agents: memory", usage.of_plugin(here, 1).memory_mib, "MiB", 50)
        links = [p for p in here.processes() if p.info["cmdline"][:1] == ["ssh"]]
        assert len(links) == _HOSTS
        yield Figure("Each link: its ssh's own memory", _own_mib(links), "MiB")
        yield Figure(
            "Each link: own memory on the host", _own_mib(hosts.bridges(boxes["box0"])), "MiB"
        )

        with hosts.stalled(boxes["box0"]):
            began = time.monotonic()
            _expect(here, "unknown", _AGENTS, 60)
            yield Figure("A stalled link to `unknown`", time.monotonic() - began, "s", 15)
        here.cli("unload")


def _filled(box: Server) -> list[str]:
    program = stand_in.install(box)
    panes = [box.window(str(program)) for _ in range(_AGENTS)]
    box.load()
    expect_badges(box, dict.fromkeys(panes, "idle"), 60)
    return panes


def _table(name: str, box: Server, login: list[str]) -> str:
    ssh = [word for word in login[1:] if word != "-t"]
    return str(hosts.table(name, ssh=ssh, command=["tmux-agents", "-S", str(box.socket)]))


def _lags(here: Server, boxes: dict[str, Server], panes: dict[str, list[str]]) -> Iterator[float]:
    """Block two agents of each host in turn. A lag is negative if our badge came first."""
    hook = f"if -F '#{{==:#{{hook_argument_0}},{_BLOCKED}}}' {{ wait-for -S counted }}"
    here.tmux("set-hook", "-g", "after-set-option[90]", hook)

    def when_counted() -> float:
        wait = ["if-shell", "-F", f"#{{?{_BLOCKED},0,1}}", "wait-for counted"]
        while here.tmux(*wait, ";", "show-options", "-gqv", _BLOCKED) != "1":
            continue
        return time.time()

    with ThreadPoolExecutor(1) as pool:
        for name, box in boxes.items():
            clock = BadgeClock(box)
            for pane in panes[name][:2]:
                ours = pool.submit(when_counted)
                time.sleep(0.3)
                theirs = clock.when(pane, "blocked", "send-keys", "-t", pane, "blocked", "Enter")
                yield 1000 * (ours.result(10) - theirs)
                box.type(pane, "idle")
                _expect(here, "idle", _HOSTS * _AGENTS, 10)


def _expect(here: Server, state: str, count: int, timeout: float) -> None:
    wait_for(lambda: here.format(f"#{{@agent-count-{state}}}") == str(count), timeout)


def _own_mib(processes: list[psutil.Process]) -> float:
    """Leave out the pages that they share with other processes."""
    return statistics.mean(each.memory_full_info().uss / 2**20 for each in processes)
