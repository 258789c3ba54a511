"""Noticing that the plugin's files have changed, and whether the new code can take over."""

from __future__ import annotations

import asyncio
import logging
import os
import subprocess
from collections.abc import Callable

from tmux_agents.host import installation
from tmux_agents.host.slow_work import in_own_thread

log = logging.getLogger(__name__)

# pip's upgrade, or a fresh clone, takes all the files away for a moment.
_REINSTALLING = 5.0
# git and pip replace a file, which shows in its folder's time. An edit in place shows only in the
# file's own, and reading all of those was a seventh of an idle sidecar's work.
_GLANCES_FOR_EACH_CHECK = 15


class Updates:
    def __init__(self, make_way: Callable[[], None]) -> None:
        self._make_way = make_way
        self._code = installation.fingerprint()
        self._folders = {folder: _changed_at(folder) for folder in installation.code_folders()}
        self._glances = 0
        self._due = asyncio.Event()

    def glance(self) -> None:
        """Check if a folder has changed, and otherwise only now and then."""
        before, self._folders = self._folders, {each: _changed_at(each) for each in self._folders}
        self._glances += 1
        if before != self._folders or self._glances % _GLANCES_FOR_EACH_CHECK == 0:
            self.check()

    def check(self) -> None:
        self._due.set()

    async def run(self) -> None:
        while True:
            await self._due.wait()
            self._due.clear()
            code = installation.fingerprint()
            if code is None:
                log.info("the plugin's files have gone")
                await asyncio.sleep(_REINSTALLING)
                code = installation.fingerprint()
            if code is None:
                # They may yet be back when this process ends, which looks once more.
                self._make_way()
            elif code != self._code:
                self._code = code
                if await in_own_thread(_new_code_runs):
                    self._make_way()


def _changed_at(folder: str) -> int | None:
    try:
        return os.stat(folder).st_ctime_ns
    except OSError:
        return None


def _new_code_runs() -> bool:
    """Try the updated code. This also builds its environment, if the pins have changed."""
    try:
        check = [*installation.launcher(), "sidecar", "check"]
        done = subprocess.run(check, capture_output=True, timeout=600, check=False)
    except (OSError, subprocess.TimeoutExpired) as error:
        log.warning("keeping the old code: %s", error)
        return False
    if done.returncode:
        log.warning("keeping the old code: %s", done.stderr[-2000:].decode(errors="replace"))
    return done.returncode == 0
