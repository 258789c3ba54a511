"""A sidecar whose start is slow, or keeps failing."""

import shlex

import pytest

from harness import ROOT, wait_for
from harness.plugin import Plugin


def wrap_tmux(server, lines):
    """They run before each call that reads its commands from stdin, which are in `$script`."""
    program = server.folder / "bin/tmux"
    real = shlex.quote(str(program.resolve()))
    program.unlink()
    program.write_text(
        f'#!/bin/sh\ncase "$*" in *"source-file -") ;; *) exec {real} "$@" ;; esac\n'
        f'script=$(cat)\n{lines}\nprintf "%s\\n" "$script" | {real} "$@"\n'
    )
    program.chmod(0o755)


@pytest.mark.slow
def test_many_badges_go_out_in_calls_that_a_slow_tmux_finishes_in_time(server):
    panes = [server.window("sleep 600") for _ in range(50)]
    for pane in panes:
        server.tmux("set-option", "-p", "-t", pane, "@agent-report", "running")
    count = """$(printf '%s\\n' "$script" | grep -c '^set-option "-q')"""
    wrap_tmux(server, f"[ {count} -le 250 ] || exec sleep 60")

    server.load()

    wait_for(lambda: server.format("#{@agent-count-running}") == "50", 20)
    wait_for(lambda: all(server.option(pane, "@agent-state") == "running" for pane in panes))

    server.cli("unload")

    assert not any(server.option(pane, "@agent-state") for pane in panes)


@pytest.mark.slow
def test_status_names_a_sidecar_that_does_not_listen_yet(server):
    waiting = server.folder / "waiting"
    hold = f"touch {waiting}; while [ -e {waiting} ]; do sleep 0.1; done"
    wrap_tmux(server, f"case $script in *list-panes*) [ -e $0.done ] || {{ {hold}; }} ;; esac")
    server.load()
    wait_for(waiting.exists)
    [sidecar] = [p for p in server.plugin_processes() if p.info["cmdline"][-1] == "run"]
    sidecar.suspend()

    status = server.json("sidecar", "status")

    sidecar.resume()
    (server.folder / "bin/tmux.done").touch()
    waiting.unlink()
    assert status["pid"] == sidecar.pid
    assert "does not listen yet" in status["warnings"][0]


def test_supervisor_ends_with_its_server_while_it_pauses_between_crashes(server):
    plugin = Plugin(server.folder / "plugin")
    (plugin.root / ".envs").symlink_to(ROOT / ".envs")
    (plugin.root / "sidecar/tmux_agents/server/main.py").write_text("raise SystemExit(1)")
    supervise = plugin.root / "scripts/supervise"
    # As after half an hour of crashes.
    supervise.write_text(supervise.read_text().replace("pause=0\n  while", "pause=60\n  while"))
    server.load(plugin.root)
    wait_for(lambda: any(p.info["cmdline"][:1] == ["sleep"] for p in server.processes()))

    server.tmux("kill-server")

    wait_for(lambda: not server.plugin_processes())
