import fcntl
import os
import socket
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest

from harness import ROOT
from harness.plugin import Plugin
from harness.tmux import run


@pytest.fixture
def plugin(tmp_path) -> Plugin:
    return Plugin(tmp_path / "my plugins" / "tmux-agents")


def _made_once(tmp_path_factory, name: str, command: list[object]) -> Path:
    """A folder that all workers share, filled by a command that takes it as its last word."""
    base = tmp_path_factory.getbasetemp()
    folder = (base.parent if "PYTEST_XDIST_WORKER" in os.environ else base) / name
    with folder.with_suffix(".lock").open("a") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            run([*command, folder], os.environ, timeout=240)
    return folder


@pytest.fixture(scope="session")
def pip(tmp_path_factory) -> list[object]:
    """The tests' own environment has none if uv built it."""
    folder = _made_once(tmp_path_factory, "pip", [sys.executable, "-m", "venv"])
    return [folder / "bin/python", "-m", "pip"]


@pytest.fixture(scope="session")
def with_pip(pip, tmp_path_factory) -> dict[str, str]:
    """Settings under which installers take the pinned packages from a folder, downloaded once."""
    pins = ROOT / "sidecar/requirements.txt"
    download = [*pip, "download", "--no-deps", "-r", pins, "-d"]
    wheels = _made_once(tmp_path_factory, "wheels", download)
    return {"PIP_CONFIG_FILE": os.devnull, "PIP_NO_INDEX": "1", "PIP_FIND_LINKS": str(wheels)}


@pytest.fixture(scope="session")
def with_uv(with_pip, tmp_path_factory) -> dict[str, str]:
    """The same for uv, which is put on PATH. Builds take a fraction of pip's time."""
    folder = tmp_path_factory.mktemp("uv")
    (folder / "uv").symlink_to(Path(sys.executable).with_name("uv"))
    config = folder / "uv.toml"
    config.write_text(f"no-index = true\nfind-links = ['{with_pip['PIP_FIND_LINKS']}']\n")
    return {"PATH": f"{folder}:$PATH", "UV_CONFIG_FILE": str(config)}


@pytest.fixture
def offline() -> Iterator[dict[str, str]]:
    """Settings under which the only package index is a port of ours that refuses connections."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        index = f"http://127.0.0.1:{closed.getsockname()[1]}/simple"
        yield {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_INDEX_URL": index,
            "UV_CONFIG_FILE": os.devnull,
            "UV_DEFAULT_INDEX": index,
            "UV_HTTP_RETRIES": "0",
        }
