"""Makes a popup's request from a separate process, which outlives the popup to show problems."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Callable, Mapping

from tmux_agents.core.errors import Failure
from tmux_agents.host.installation import launcher
from tmux_agents.ui.menu.keypress import Keypress

_POPUP_CLOSES = 0.1


class DetachedRequest:
    def __init__(self, press: Keypress, request: Mapping[str, object]) -> None:
        """Start the process. `request` has an `op` and `arguments`, or only `warnings` to show."""
        words = ["-S", press.call.paths.tmux_socket, "key", "errand", press.client, press.pane]
        (child_stdin, self._requests), (self._outcome, reply) = os.pipe(), os.pipe()
        self._process = subprocess.Popen(
            [*launcher(), *words],
            stdin=child_stdin,
            stdout=reply,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        os.close(child_stdin)
        os.close(reply)
        with open(self._requests, "w", encoding="utf-8", closefd=False) as requests:
            print(json.dumps(request), file=requests)

    def failure(self, on_progress: Callable[[str], None]) -> Failure | None:
        """Wait for the outcome, and return the error, or None on success."""
        with open(self._outcome, encoding="utf-8") as lines:
            for item in map(json.loads, lines):
                if "progress" not in item:
                    return Failure(*item["failure"]) if item["failure"] else None
                on_progress(f"{item['branch']}: {item['progress']}")
        return Failure("internal", "tmux-agents ended without an answer")

    def dismiss(self) -> None:
        """End the process, because the popup has shown the failure itself."""
        self._process.kill()
        self._process.wait()
        os.close(self._requests)


def run_detached(press: Keypress) -> None:
    request = json.loads(sys.stdin.readline())
    failed, warnings = None, request.get("warnings", [])
    if "op" in request:
        try:
            answer = press.ask(request["op"], request["arguments"], timeout=None, on_item=_pass_on)
            warnings = answer["warnings"]
        except Failure as failure:
            failed, warnings = (failure.code, str(failure), failure.detail), [str(failure)]
    _pass_on({"failure": failed})
    # This read returns when the popup's program exits.
    sys.stdin.read()
    time.sleep(_POPUP_CLOSES)
    press.warn(warnings)


def _pass_on(item: Mapping[str, object]) -> None:
    # The popup may have closed.
    with contextlib.suppress(BrokenPipeError):
        os.write(1, json.dumps(item).encode() + b"\n")
