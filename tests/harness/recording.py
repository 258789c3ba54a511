"""A person who runs `record` in a pane of its own."""

import json
import re
import shlex
from typing import Any

from harness.server import Server
from harness.waiting import wait_for


class Recording:
    def __init__(self, server: Server, *words: object, pane: str | None = None) -> None:
        self._server, self.pane = server, pane or server.window()
        command = shlex.join(map(str, [server.launcher, "record", *words]))
        server.type(self.pane, f"clear; {command}; echo status=$?")

    def said(self) -> str:
        return self._server.tmux("capture-pane", "-pJ", "-S", "-", "-t", self.pane).rstrip()

    def wait_prompt(self, after: str) -> None:
        """Wait until a question is open, and `after` stands somewhere since the last answer."""
        __tracebackhide__ = True

        def is_asked() -> bool:
            latest = re.split(r"(?:\(q\)uit|the film): .*\n", self.said())[-1]
            return after in latest and bool(re.search(r"(uit[:)]|film:|it:|\])\Z", latest))

        wait_for(is_asked, 20, self.said)

    def answer(self, after: str, answer: str = "") -> None:
        __tracebackhide__ = True
        self.wait_prompt(after)
        before = self.said()
        self._server.keys(self.pane, *answer, "Enter")
        wait_for(lambda: self.said().count("\n") > before.count("\n"), 20, self.said)

    def status(self) -> int:
        __tracebackhide__ = True
        return int(wait_for(lambda: re.search(r"status=(\d+)", self.said()), 20, self.said)[1])

    def json(self) -> dict[str, Any]:
        self.status()
        return json.loads(re.search(r'^\{"v": 1.*', self.said(), re.MULTILINE)[0])
