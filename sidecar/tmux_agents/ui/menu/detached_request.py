"""A popup's request, made by a process that outlives the popup and tells what it could not."""

from __future__ import annotations

import contextlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Mapping

from tmux_agents.core.errors import Failure
from tmux_agents.host.installation import launcher
from tmux_agents.ui.menu.keypress import Keypress

_POPUP_CLOSES = 0.1


class DetachedRequest:
    def __init__(self, press: Keypress, order: Mapping[str, object]) -> None:
        """`order` has an `op` and its `arguments`, or only `warnings` to show."""
        words = ["-S", press.call.paths.tmux_socket, "key", "errand", press.client, press.pane]
        (theirs, self._orders), (self._outcome, reply) = os.pipe(), os.pipe()
        self._process = subprocess.Popen(
            [*launcher(), *words],
            stdin=theirs,
            stdout=reply,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        os.close(theirs)
        os.close(reply)
        with open(self._orders, "w", encoding="utf-8", closefd=False) as orders:
            print(json.dumps(order), file=orders)

    def failure(self) -> str | None:
        """Wait for the outcome."""
        with open(self._outcome, encoding="utf-8") as outcome:
            line = outcome.readline()
        return json.loads(line) if line else "tmux-agents ended without an answer"

    def dismiss(self) -> None:
        """The popup has shown the failure itself."""
        self._process.kill()
        self._process.wait()
        os.close(self._orders)


def run_detached(press: Keypress) -> None:
    order = json.loads(sys.stdin.readline())
    cause, warnings = None, order.get("warnings", [])
    if "op" in order:
        try:
            warnings = press.ask(order["op"], order["arguments"], timeout=None)["warnings"]
        except Failure as failure:
            cause = str(failure)
    with contextlib.suppress(BrokenPipeError):
        os.write(1, json.dumps(cause).encode() + b"\n")
    # This ends when the popup's program does.
    sys.stdin.read()
    time.sleep(_POPUP_CLOSES)
    press.warn([cause] if cause else warnings)
