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


@pytest.fixture(scope="session")
def pip(tmp_path_factory) -> list[object]:
    """The tests' own environment has none if uv built it."""
    folder = tmp_path_factory.mktemp("pip")
    run([sys.executable, "-m", "venv", folder], os.environ)
    return [folder / "bin/python", "-m", "pip"]


@pytest.fixture(scope="session")
def with_pip(pip, tmp_path_factory) -> dict[str, str]:
    """Settings under which installers take the pinned packages from a folder, downloaded once."""
    wheels = tmp_path_factory.mktemp("wheels")
    pins = ROOT / "sidecar/requirements.txt"
    run([*pip, "download", "--no-deps", "-d", wheels, "-r", pins], os.environ, timeout=240)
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
