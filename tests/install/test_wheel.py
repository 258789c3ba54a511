"""Installation with pip, away from the checkout."""

import json
import os
import shlex
import shutil
import sys

import pytest

from harness import ROOT, composer, stand_in, wait_for
from harness.tmux import run
from tmux_agents import __version__


@pytest.fixture(params=["wheel", "git URL"])
def venv(request, plugin, pip, with_pip, tmp_path):
    """The installed package is all that is left of the plugin."""
    source = f"git+{plugin.root.as_uri()}"
    if request.param == "wheel":
        run([*pip, "wheel", "--no-deps", "-w", tmp_path, plugin.root], os.environ, timeout=240)
        [source] = tmp_path.glob("*.whl")
    folder = tmp_path / "venv"
    run([sys.executable, "-m", "venv", "--without-pip", folder], os.environ)
    install = [*pip, "--python", folder / "bin/python", "install", "--no-compile", source]
    run([*install, "-f", with_pip["PIP_FIND_LINKS"]], os.environ, timeout=240)
    shutil.rmtree(plugin.root)
    return folder


def test_installed_package_is_the_whole_plugin(new_server, venv):
    [package] = venv.glob("lib/*/site-packages/tmux_agents")
    shipped = {file.relative_to(package) for file in package.glob("conf/**/*")}
    assert shipped == {file.relative_to(ROOT) for file in ROOT.glob("conf/**/*")}
    assert os.access(package / "scripts/hook", os.X_OK)

    server = new_server("run-shell 'tmux-agents load'", {"PATH": f"$PATH:{venv}/bin"})

    def installed(*words):
        command = [venv / "bin/tmux-agents", "-S", server.socket, "--json", *words]
        return json.loads(run(command, server.env, cwd=server.work).stdout)

    assert installed("--version")["version"] == __version__
    terminal = server.attach(120, 30)
    pane = server.window(shlex.quote(str(stand_in.install(server))))
    wait_for(lambda: server.option(pane, "@agent-state") == "idle", 20)
    server.type(pane, "blocked")
    terminal.wait_text("▲ codex-1")

    profile = server.home / ".config/tmux-agents/agents/fake.toml"
    profile.parent.mkdir(parents=True)
    screen = (ROOT / "conf/demo/stand-in.toml").read_text()
    profile.write_text(f"{screen}\n[launch]\ncommand = {json.dumps(composer.COMMAND)}\n")
    assert installed("spawn", "fake", "--prompt", "hello", "--wait")["reply"].endswith("hello")
    terminal.keys("C-b", "A")
    terminal.wait_text("fake-1")
    terminal.keys("Escape")
    assert installed("stop", "fake-1")["agent"]["reason"] == "stopped"

    pid = installed("sidecar", "status")["pid"]
    [sidecar] = [process for process in server.processes() if process.pid == pid]
    assert sidecar.info["cmdline"][0].startswith(str(venv))
