import json
import os
import re
import signal
import stat
import time
from pathlib import Path

import pytest

from harness import composer, stand_in, wait_for
from harness.programs import needs_ps
from tmux_agents.features.integrations import codex


def findings(server, check):
    found = server.json("doctor", check=False)["findings"]
    assert all(each["remedy"] for each in found if each["level"] != "ok")
    return [f"{each['level']}: {each['summary']}" for each in found if each["check"] == check]


def fake(folder, name, script):
    folder.mkdir(exist_ok=True)
    (folder / name).write_text(f"#!/bin/sh\n{script}\n")
    (folder / name).chmod(0o755)


def load(server):
    server.cli("load")
    return wait_for(lambda: server.json("sidecar", "status")["pid"])


def test_sound_set_up_passes_until_the_sidecar_hangs(server):
    pid = load(server)
    assert {line.split()[0] for line in server.cli("doctor").stdout.splitlines()} == {"ok"}

    os.kill(pid, signal.SIGSTOP)
    try:
        done = server.cli("doctor", check=False)
    finally:
        os.kill(pid, signal.SIGCONT)

    assert done.returncode == 1
    assert "does not answer\n         fix: run `tmux-agents sidecar restart`" in done.stdout


@pytest.mark.slow
def test_it_works_with_no_sidecar_or_server_and_starts_none(server):
    assert findings(server, "sidecar") == ["problem: the sidecar is not running"]
    assert findings(server, "plugin") == ["problem: this server has not loaded the plugin"]
    assert not server.plugin_processes()

    server.tmux("kill-server")
    assert findings(server, "tmux")[0].startswith("problem: no tmux server runs")
    assert findings(server, "sidecar") == []


@pytest.mark.slow
@needs_ps
def test_polling_is_only_a_warning(new_server):
    server = new_server(env={"TMUX_AGENTS_POLL": "1"})
    load(server)
    assert re.search("warning +the sidecar.* polls twice a second", server.cli("doctor").stdout)


@pytest.mark.slow
def test_taken_keys_and_hidden_badges_are_named(server):
    load(server)
    server.cli("sidecar", "stop")
    server.tmux("set-option", "-g", "@agents-send-key", "T")
    for key in "NT":
        server.tmux("bind-key", key, "clock-mode")
    assert findings(server, "keys") == [f"problem: prefix + {key} is taken" for key in "NT"]

    server.tmux("set-option", "-g", "status", "off")
    assert findings(server, "badges")[0].startswith("warning: the status line is off")
    server.tmux("set-option", "-g", "status", "on")
    server.tmux("set-option", "-t", "main:", "status-right", "mine")
    assert "own status-left or status-right hides the summary" in findings(server, "badges")[0]
    server.tmux("set-option", "-g", "status-right", "themed")
    assert "took the summary out of status-right" in findings(server, "badges")[0]


@pytest.mark.slow
def test_versions_are_those_on_the_login_shells_path(server):
    folder = server.home / "tools"
    fake(folder, "claude", "echo '2.1.358 (Claude Code)'")
    fake(folder, "codex", "echo codex-cli 0.1.0")
    fake(folder, "agy", "exit 1")
    with (server.home / ".bash_profile").open("a") as profile:
        profile.write(f"PATH={folder}:$PATH\n")
    load(server)

    shown = server.cli("doctor").stdout

    assert f"ok       Claude Code 2.1.358 at {folder}/claude\n" in shown
    assert f"warning  Codex 0.1.0 at {folder}/codex is not a tested version" in shown
    assert f"{folder}/agy gave no version: it failed" in shown
    assert shown.count("is unverified") == 1


@pytest.mark.slow
def test_agent_whose_screen_is_not_recognised_is_named(server):
    fake(server.folder / "bin", "agy", '[ "$1" ] && exec echo 1.0; echo A new look; read -r _')
    profile = server.home / ".config/tmux-agents/agents/agy.toml"
    profile.parent.mkdir(parents=True)
    profile.write_text("[screen.composer]\nmatch = '^A new (?P<text>)look'\n")
    load(server)
    pane = server.window("agy")
    wait_for(lambda: (server.agent(pane) or {}).get("state") in ("idle", "unknown"))
    assert findings(server, "screen") == []

    profile.unlink()

    (found,) = wait_for(lambda: findings(server, "screen"), 20)
    assert found.startswith(f"problem: no rule recognises the screen of agy-1 in {pane}")


@pytest.mark.slow
def test_hooks_are_untrusted_and_then_unheard_through_a_turn(server):
    stand_in.install(server)
    server.cli("hooks", "install", "codex")
    installed, file = time.time(), server.home / ".codex/hooks.json"
    load(server)
    pane = stand_in.start(server, "running")
    assert findings(server, "hooks") == ["problem: Codex: the hooks are installed, but not trusted"]

    with file.with_name("config.toml").open("w") as config:
        for event, groups in json.loads(file.read_text())["hooks"].items():
            name = re.sub("(?<=.)(?=[A-Z])", "_", event).lower()
            digest = codex._digest(name, groups[0]["hooks"][0], None)
            config.write(f'[hooks.state."{file}:{name}:0:0"]\ntrusted_hash = "{digest}"\n')
    assert findings(server, "hooks") == ["ok: Codex has hooks"]

    # An agent's `since` is in whole seconds.
    wait_for(lambda: time.time() > installed + 1)
    stand_in.show(server, pane, "complete")
    assert "never heard from" in findings(server, "hooks")[0]


@pytest.mark.slow
def test_report_is_private_and_holds_nobodys_words(server):
    pane = composer.start(server)
    server.cli("send", pane, "zebra plans")
    server.wait_text(pane, "zebra")
    server.configure('[agents.codex]\npermissions = "zebra"\n')

    answer = server.json("doctor", "--report", check=False)

    report = Path(answer["report"])
    text = report.read_text()
    assert "zebra" in json.dumps(answer["findings"])
    assert stat.S_IMODE(report.stat().st_mode) == 0o600
    assert "zebra" not in text
    assert str(server.home) not in text
    assert "~/.config/tmux-agents/config.toml:2" in text
    assert json.loads(text)["agents"][0]["name"] == "fake-1"
