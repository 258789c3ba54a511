"""A copy of the plugin that has never been loaded, for tests of installation."""

import os
import re
import shutil
from pathlib import Path

from harness.server import ROOT, Server
from harness.tmux import run
from harness.waiting import wait_for

BUILD_SECONDS = 120
SHIPPED = ("agents.tmux", "conf", "scripts", "sidecar", ".gitignore", "LICENSE", "pyproject.toml")


class Plugin:
    """A git repository with the shipped files as they are now, committed or not."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self.launcher = root / "scripts/tmux-agents"
        self.pins = root / "sidecar/requirements.txt"
        _copy_shipped(root)
        git(root, "init")
        git(root, "add", "--all")
        git(root, "-c", "user.name=Test", "-c", "user.email=test@localhost", "commit", "-m", "Copy")

    def environments(self) -> list[Path]:
        """The plugin's Python environments, including unfinished ones."""
        return sorted(self.root.glob(".envs/run.*"))

    def change_pins(self, line: str = "# A later release.") -> None:
        self.pins.write_text(f"{self.pins.read_text()}{line}\n")


def copy_of_the_plugin(folder: Path) -> Path:
    """A copy that a test may change. It shares the checkout's environments, so it builds none."""
    _copy_shipped(folder)
    (folder / ".envs").symlink_to(ROOT / ".envs")
    return folder


def _copy_shipped(folder: Path) -> None:
    folder.mkdir(parents=True)
    for name in SHIPPED:
        copy = shutil.copytree if (ROOT / name).is_dir() else shutil.copy
        copy(ROOT / name, folder / name)


def git(folder: Path, *args: str) -> str:
    return run(["git", *args], {"PATH": os.environ["PATH"]}, cwd=folder).stdout


def messages(server: Server) -> list[str]:
    """Every message of the plugin's that a client was shown, oldest first."""
    log = server.tmux("show-messages")
    return re.findall(r"^\S+ /dev/\S+ message: (tmux-agents: .*)", log, re.MULTILINE)[::-1]


def wait_set_up(server: Server) -> None:
    """Wait until nothing that agents.tmux left in the background still runs."""

    def running() -> list[list[str]]:
        commands = [process.info["cmdline"] or [] for process in server.processes()]
        return [c for c in commands if c[1:] and c[1].endswith(("/set-up", "/agents.tmux"))]

    wait_for(lambda: not running(), BUILD_SECONDS, running)


def wait_sidecar(server: Server) -> int:
    def logs() -> str:
        files = server.home.glob(".local/state/tmux-agents/*.log")
        return "\n".join(file.read_text() for file in files)

    wait_set_up(server)
    return wait_for(lambda: server.json("sidecar", "status")["pid"], explain=logs)
