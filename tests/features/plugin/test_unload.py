"""Removing the plugin from a running server."""

import shutil
import socket
from pathlib import Path

import pytest

from harness import resurrect, stand_in, wait_for
from harness.plugin import copy_of_the_plugin

pytestmark = pytest.mark.every_tmux

THEMED = f"""
set -g status-left '[#{{agents_summary}}] #(echo $USER)'
set -g status-right 'THEME "#h"'
set -g window-status-current-format '#I #{{E:@agents-window-badge}}'
set -g @agents-pane-border top
set -g @agents-choose-tree on
set -g @agents-notify summary
set -g @agents-next-key Space
set -g @agents-monitor-key '^f'
set -g @agents-spawn-key '#'
set -g @agent-indicator-style another-plugins
bind -r C-f display-message 'mine' \\; clock-mode
bind S display-message 'mine too'
set-hook -g client-detached 'set -g @detached 1'
set-hook -g after-set-option 'if -F 0 clock-mode'
set-environment -gh MINE 1
set -g @resurrect-hook-post-save-layout 'echo mine'
{resurrect.LOAD}
"""


def everything(server):
    asked = ["list-keys", "list-keys -N", "list-buffers", "show-options -s"]
    scopes = ["-g", "-gw"]
    for line in server.tmux("list-panes", "-aF", "#{session_id} #{window_id} #{pane_id}").split():
        scopes.append(f"{ {'$': '', '@': '-w', '%': '-p'}[line[0]] } -t '{line}'")
    asked += [f"{what} {scope}" for what in ("show-options", "show-hooks") for scope in scopes]
    asked += [f"show-environment {flags}" for flags in ("-g", "-gh", "-t main", "-h -t main")]
    script = "".join(f'display-message -p "== {n}"\n{line}\n' for n, line in enumerate(asked))
    # `list-keys` pads its columns to the longest entry.
    return [line.split() for line in server.tmux("source-file", "-", stdin=script).split("\n")]


def assert_no_trace(server, before):
    assert everything(server) == before
    assert server.plugin_processes() == []
    assert list(server.folder.glob("run/tmux-agents/*")) == []
    assert not (server.folder / ".tmux.agents").is_symlink()


def hasten_the_check_for_updates(server):
    with socket.socket(socket.AF_UNIX) as line:
        line.connect(server.format("#{TMUX_AGENTS_SOCKET}"))
        line.sendall(b'{"id": "1", "pid": 1, "op": "load", "args": {}}\n')
        line.recv(1)


def test_unload_gives_back_the_server_as_it_was_and_load_works_again(new_server):
    server = new_server(THEMED)
    pane, other = server.window(), server.window()
    server.tmux("set-option", "-p", "-t", other, "@agent-ignore", "0")
    server.attach()
    before = everything(server)
    server.load()
    server.type(pane, str(stand_in.install(server)))
    server.wait_state(pane, "idle")
    stand_in.show(server, pane, "blocked")
    server.cli("send", pane, "held")
    server.cli("report", "error", "--pane", other)
    server.cli("attention", other)
    server.tmux("bind-key", "-T", "agents-wait", "Any", "send-keys")
    watch = server.popen("watch")
    watch.stdout.readline()

    answer = server.json("unload")

    assert watch.wait(10) == 1
    assert "was unloaded" in watch.stderr.read()
    assert_no_trace(server, before)
    assert answer == {"v": 1, "store": answer["store"], "hooks": [], "link": None, "warnings": []}
    server.load()
    server.wait_state(pane, "blocked", queued=1)
    assert "@agents-summary" in server.tmux("show-options", "-gv", "status-left")
    assert "key next" in server.tmux("list-keys", "-T", "prefix", "Space")


@pytest.mark.slow
def test_deleted_plugin_cleans_up_after_itself(server):
    pane = server.window()
    before = everything(server)
    plugin = copy_of_the_plugin(server.folder / "plugin")
    server.load(plugin)
    wait_for(lambda: server.json("sidecar", "status")["pid"])
    server.cli("report", "running", "--pane", pane)

    shutil.rmtree(plugin)
    hasten_the_check_for_updates(server)

    wait_for(lambda: not server.plugin_processes(), 30)
    assert_no_trace(server, before)


@pytest.mark.slow
def test_files_that_are_gone_for_a_moment_are_an_update_and_no_removal(server):
    plugin = copy_of_the_plugin(server.folder / "plugin")
    server.load(plugin)
    first = wait_for(lambda: server.json("sidecar", "status")["pid"])
    log = Path(server.json("sidecar", "status")["log"])

    away = plugin.rename(server.folder / "away")
    hasten_the_check_for_updates(server)
    wait_for(lambda: "files have gone" in log.read_text() or not server.plugin_processes())
    (away / "conf/defaults.conf").touch()
    away.rename(plugin)

    wait_for(lambda: server.json("sidecar", "status")["pid"] not in (None, first), 30)
    assert "@agents-summary" in server.tmux("show-options", "-gv", "status-right")


@pytest.mark.slow
def test_moved_plugin_that_was_loaded_again_is_not_cleaned_away(server):
    old = copy_of_the_plugin(server.folder / "old")
    server.load(old)
    first = wait_for(lambda: server.json("sidecar", "status")["pid"])

    server.load(old.rename(server.folder / "new"))

    wait_for(lambda: server.json("sidecar", "status")["pid"] not in (None, first), 30)
    assert "@agents-summary" in server.tmux("show-options", "-gv", "status-right")


@pytest.mark.slow
def test_unload_ends_a_supervisor_that_pauses_between_crashes(server):
    before = everything(server)
    plugin = copy_of_the_plugin(server.folder / "plugin")
    (plugin / "sidecar/tmux_agents/server/main.py").write_text("raise SystemExit(1)")
    server.load(plugin)
    wait_for(lambda: any(p.info["cmdline"][:1] == ["sleep"] for p in server.processes()), 30)

    server.cli("unload")

    assert_no_trace(server, before)
    assert not any(p.info["cmdline"][:1] == ["sleep"] for p in server.processes())


def test_stop_also_ends_a_sidecar_that_is_still_starting(server):
    plugin = copy_of_the_plugin(server.folder / "plugin")
    (plugin / "sidecar/tmux_agents/server/main.py").write_text("import signal; signal.pause()")
    server.load(plugin)
    wait_for(lambda: any(p.info["cmdline"][-1:] == ["run"] for p in server.plugin_processes()))

    server.cli("sidecar", "stop")

    assert server.plugin_processes() == []


@pytest.mark.slow
def test_unload_names_what_it_leaves_and_keeps_settings_made_since(new_server):
    server = new_server("set -g @agents-notify summary\nset -g @agents-next-key Space\n")
    before = everything(server)
    server.cli("unload")
    assert everything(server) == before
    (server.home / ".claude").mkdir()
    (server.home / ".claude/settings.json").write_text("{}")
    for command in (["hooks", "install", "claude"], ["link"], ["load"], ["sidecar", "stop"]):
        server.cli(*command)
    server.tmux("set-option", "-g", "@agents-icon-idle", "z")
    server.tmux("bind-key", "Space", "clock-mode")

    said = server.cli("unload").stdout

    assert "hooks uninstall` cleans the settings of claude" in said
    assert f"{server.home}/.local/bin/tmux-agents" in said
    assert f"{server.home}/.local/state/tmux-agents/" in said
    assert server.format("#{@agents-icon-idle} #{@agents-notify}") == "z summary"
    assert server.tmux("list-keys", "-T", "prefix", "Space").endswith("clock-mode")
