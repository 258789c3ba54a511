"""Installation with pip, away from the checkout."""

import os
import shutil
import sys

from harness import ROOT
from harness.plugin import wait_sidecar
from harness.tmux import run
from tmux_agents import __version__


def test_wheel_built_from_a_git_url_is_the_whole_plugin(server, plugin, pip, with_uv, tmp_path):
    url = f"git+{plugin.root.as_uri()}"
    run([*pip, "wheel", "--no-deps", "-w", tmp_path, url], os.environ, timeout=240)
    shutil.rmtree(plugin.root)
    [wheel] = tmp_path.glob("*.whl")
    venv = tmp_path / "venv"
    run(["uv", "venv", "--python", sys.executable, venv], {**server.env, **with_uv})
    run(["uv", "pip", "install", "--python", venv, wheel], {**server.env, **with_uv})

    [package] = venv.glob("lib/*/site-packages/tmux_agents")
    shipped = {file.relative_to(package) for file in package.glob("conf/**/*")}
    assert shipped == {file.relative_to(ROOT) for file in ROOT.glob("conf/**/*")}
    assert os.access(package / "scripts/hook", os.X_OK)

    command = venv / "bin/tmux-agents"
    assert __version__ in run([command, "--version"], server.env).stdout
    run([command, "-S", server.socket, "load"], server.env, cwd=server.work)
    pid = wait_sidecar(server)
    [sidecar] = [process for process in server.processes() if process.pid == pid]
    assert sidecar.info["cmdline"][0].startswith(str(venv))
