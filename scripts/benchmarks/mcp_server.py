"""The MCP server's start and memory: every agent runs one."""

import json
import subprocess
import time
from collections.abc import Iterator
from statistics import median
from typing import Any

import psutil

from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, Server, booted, crowd, expect_badges

_LAUNCHES, _ROUNDS = 21, 20
_CALLS = {
    "list_instances": {},
    "read_reply": {"target": "codex-1"},
    "wait_for": {"target": "codex-1"},
}


def measure() -> Iterator[Figure]:
    with booted(Server()) as server:
        panes = crowd(server, attached=False)
        server.load()
        expect_badges(server, dict.fromkeys(panes, "idle"), 30)
        time.sleep(SETTLE)
        delays = []
        for _ in range(_LAUNCHES):
            began = time.monotonic()
            child = server.popen("mcp")
            _ask(child, "initialize", protocolVersion="2025-06-18")
            delays.append(1000 * (time.monotonic() - began))
        _ask(child, "tools/list")
        for name, arguments in [*_CALLS.items()] * _ROUNDS:
            result = _ask(child, "tools/call", name=name, arguments=arguments)
            assert not result["isError"], result
        memory = psutil.Process(child.pid).memory_info().rss / 2**20
    yield Figure("MCP server, launch to `initialize` answered: median", median(delays), "ms", 150)
    yield Figure("MCP server, launch to `initialize` answered: slowest", max(delays), "ms")
    calls = len(_CALLS) * _ROUNDS
    yield Figure(f"MCP server's memory after {calls} calls, 100 agents", memory, "MiB", 20)


def _ask(child: subprocess.Popen[str], method: str, **params: object) -> Any:
    assert child.stdin
    assert child.stdout
    request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
    print(json.dumps(request), file=child.stdin, flush=True)
    return json.loads(child.stdout.readline())["result"]
