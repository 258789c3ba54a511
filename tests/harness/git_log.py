"""A `git` that logs each of its runs, for the PATH of a server or of this process."""

import shlex
import shutil
from pathlib import Path
from typing import NamedTuple


class GitRun(NamedTuple):
    optional_locks: str
    directory: str
    words: str


class GitLog:
    def __init__(self, folder):
        """Put the wrapper in this folder. The test's own `Repo` must use another PATH."""
        self._file = Path(folder) / "git.log"
        self._file.touch()
        log, git = shlex.quote(str(self._file)), shlex.quote(shutil.which("git"))
        wrapper = Path(folder) / "git"
        line = '"${GIT_OPTIONAL_LOCKS-unset}" "$(pwd -P)" "$*"'
        wrapper.write_text(
            f"#!/bin/sh\nprintf '%s\\t%s\\t%s\\n' {line} >>{log}\nexec {git} \"$@\"\n"
        )
        wrapper.chmod(0o755)
        self._taken = 0

    def all(self):
        return [GitRun(*line.split("\t")) for line in self._file.read_text().splitlines()]

    def take(self):
        """Return the runs since the last call."""
        runs, start = self.all(), self._taken
        self._taken = len(runs)
        return runs[start:]

    def take_diffed(self):
        """Return the names of the folders that were diffed since the last call."""
        return sorted({Path(run.directory).name for run in self.take() if "--numstat" in run.words})
