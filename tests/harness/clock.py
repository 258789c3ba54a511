"""A preloaded library that shifts the time of day for a tmux server and its children."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from harness.server import ROOT
from harness.tmux import run


class ShiftedClock:
    """As after a suspend, the monotonic clock stays as it is. Give `env` to the server."""

    def __init__(self, folder: Path) -> None:
        if sys.platform != "linux":
            pytest.skip("this needs Linux's LD_PRELOAD")
        if not shutil.which("cc"):
            pytest.skip("this needs a C compiler")
        self._folder, self.seconds = folder, 0
        self.shift(0)
        library, source = folder / "clock.so", ROOT / "tests/harness/shifted_clock.c"
        file = f'-DCLOCK_SHIFT="{folder}/shift"'
        run(["cc", "-shared", "-fPIC", file, "-o", library, source], os.environ)
        self.env = {"LD_PRELOAD": str(library)}

    def shift(self, seconds: int) -> None:
        """Set how far it is ahead of the real clock."""
        self.seconds = seconds
        (self._folder / "next").write_text(f"{seconds:+}\n")
        (self._folder / "next").rename(self._folder / "shift")

    def jump(self, seconds: int) -> None:
        self.shift(self.seconds + seconds)
