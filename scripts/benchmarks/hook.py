"""What a hook costs the agent that runs it, whatever has become of the sidecar."""

import json
import os
import signal
import subprocess
import time
from collections.abc import Iterator
from statistics import median

from benchmarks.figures import Figure
from benchmarks.servers import SETTLE, Server, booted, wait_for

_RUNS = 101
_PAYLOAD = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": "word " * 400}


def measure() -> Iterator[Figure]:
    with booted(Server()) as server:
        (server.home / ".claude").mkdir()
        server.cli("hooks", "install", "claude")
        settings = json.loads((server.home / ".claude/settings.json").read_text())
        command = settings["hooks"]["UserPromptSubmit"][0]["hooks"][0]["command"]
        inside = {**server.env, "TMUX": f"{server.socket},1,0", "TMUX_PANE": "%0"}
        server.load()
        pid = wait_for(lambda: server.json("sidecar", "status")["pid"])
        time.sleep(SETTLE)

        def cost(sidecar: str) -> Figure:
            times = []
            for _ in range(_RUNS):
                began = time.monotonic()
                done = subprocess.run(
                    ["bash", "-c", command],
                    input=json.dumps(_PAYLOAD).encode(),
                    env=inside,
                    capture_output=True,
                    check=True,
                )
                times.append(1000 * (time.monotonic() - began))
                assert not done.stdout + done.stderr, done
                time.sleep(0.02)
            return Figure(f"A hook, sidecar {sidecar}: median", median(times), "ms", 10)

        yield cost("running")
        # A hook that reached nobody would be cheap too.
        assert server.json("hooks", "status", "claude")["agents"][0]["heard"]
        os.kill(pid, signal.SIGSTOP)
        try:
            yield cost("stopped")
        finally:
            os.kill(pid, signal.SIGCONT)
        server.cli("sidecar", "stop")
        yield cost("gone")
