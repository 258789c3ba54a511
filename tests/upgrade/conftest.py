"""A plugin folder that holds an earlier release, and can be updated to the working tree."""

import os
import shutil
from pathlib import Path

import psutil
import pytest

from harness import ROOT, Server, darwin, wait_for
from harness.plugin import SHIPPED, Plugin, git, wait_sidecar
from harness.tmux import run

RELEASE = "7772db91ec35eac8d7f1a0cbabbf8f5e59feca46"
# Given to the working tree's copy, so that a process shows which code it runs.
NEW_VERSION = "99.0"


class Checkout:
    def __init__(self, folder: Path, *, like_darwin: bool = False) -> None:
        self.root = folder / "my plugins/tmux-agents"
        self.launcher = self.root / "scripts/tmux-agents"
        self._sidecars: list[psutil.Process] = []
        self._environment = Path(run([ROOT / "scripts/build-env"], os.environ).stdout.strip())
        if like_darwin:
            self._environment = darwin.plugin() / ".envs/run.darwin"
        self._upstream = Plugin(folder / "upstream").root
        with (self._upstream / "sidecar/tmux_agents/__init__.py").open("a") as file:
            file.write(f'__version__ = "{NEW_VERSION}"\n')
        _commit(self._upstream)
        archive = folder / "release.tar"
        git(ROOT, "archive", "--output", str(archive), RELEASE, *SHIPPED)
        self.root.mkdir(parents=True)
        run(["tar", "-xf", archive, "-C", self.root], os.environ)
        git(self.root, "init")
        _commit(self.root)
        self._lend_environment("run.old")

    def load(self, server: Server) -> None:
        server.load(self.root)
        wait_sidecar(server)
        assert not self.runs_new_code(server)
        self._sidecars.append(psutil.Process(server.json("sidecar", "status")["pid"]))

    def pull(self) -> None:
        """As after `git pull`, old files are gone, but their compiled copies stay."""
        git(self.root, "fetch", str(self._upstream))
        # A sweep in the middle would try half of the files, and log that they do not import.
        running = [each for each in self._sidecars if each.is_running()]
        for each in running:
            each.suspend()
        try:
            git(self.root, "reset", "--hard", "FETCH_HEAD")
            self._lend_environment("run.new")
        finally:
            for each in running:
                each.resume()

    def reload(self, server: Server) -> None:
        server.load(self.root)
        wait_for(lambda: self.runs_new_code(server), 30, server.log_tail)

    def runs_new_code(self, server: Server) -> bool:
        status = server.json("sidecar", "status", check=False)
        if status.get("version") != NEW_VERSION:
            return False
        assert str(self.launcher) in psutil.Process(status["pid"]).cmdline()
        return True

    def _lend_environment(self, name: str) -> None:
        """Today's packages stand for whatever is pinned, since the sandbox can download nothing."""
        folder = self.root / ".envs" / name
        folder.mkdir(parents=True)
        for part in ("bin", "lib", "pyvenv.cfg"):
            (folder / part).symlink_to(self._environment / part)
        shutil.copy(self.root / "sidecar/requirements.txt", folder / "pins")


def _commit(folder: Path) -> None:
    git(folder, "add", "--all")
    git(folder, "-c", "user.name=Test", "-c", "user.email=test@localhost", "commit", "-m", "Files")


@pytest.fixture
def checkout(tmp_path, request) -> Checkout:
    """The earlier release. The test's own commands run from this folder too."""
    if run(["git", "cat-file", "-e", RELEASE], os.environ, cwd=ROOT, check=False).returncode:
        pytest.skip(f"this needs a git clone with commit {RELEASE[:7]}; try git fetch --unshallow")
    checkout = Checkout(tmp_path, like_darwin=getattr(request, "param", "") == "like Darwin")
    for name in {"server", "lab"}.intersection(request.fixturenames):
        request.getfixturevalue(name).launcher = checkout.launcher
    return checkout
