"""Agents behind stand-ins for ssh and the container programs."""

import json
import shlex
import sys

import psutil
import pytest

from harness import gateways, puppet, stand_in, wait_for


def code(server, *words):
    return server.json(*words, check=False)["error_detail"]["code"]


def remote_shell(server, way="docker exec -it"):
    gateways.install(server, way.split()[0])
    pane = server.window()
    # Without the variable, Apple's bash starts with a notice about zsh.
    shell = "env BASH_SILENCE_DEPRECATION_WARNING=1 PS1='far$ ' bash --norc"
    server.type(pane, f"clear; {way} box {shell}")
    wait_for(lambda: server.screen(pane).strip() == "far$", 20, lambda: server.screen(pane))
    return pane


def start_puppet(server, pane):
    puppet.install(server)
    server.type(pane, shlex.join([sys.executable, "-I", str(server.folder / "puppet.py")]))
    server.wait_text(pane, "stand-in", 20)


def test_unmistakable_screen_gets_a_badge_and_no_key(server):
    server.load()
    codex = stand_in.install(server)
    ways = {"ssh": "-t", "mosh-client": "", "docker": "run", "podman": "exec", "kubectl": "exec"}
    gateways.install(server, *ways)
    logs = server.window(f"docker logs -f box python3 -c 'exec(open(\"{codex}\").read())'")
    panes = {way: server.window(f"{way} {words} box {codex}") for way, words in ways.items()}
    for way, pane in panes.items():
        agent = server.wait_state(pane, "idle", kind="codex", remote=way.removesuffix("-client"))
        assert (agent["cwd"], agent["pid"], agent["takes_messages"]) == (None, None, False)
    assert server.agent(logs) is None
    stand_in.show(server, pane, "blocked")
    for words in (["send", pane, "hello"], ["interrupt", pane], ["stop", pane]):
        assert code(server, *words) == "not_permitted"
    assert "via kubectl" in server.cli("list").stdout


@pytest.mark.slow
def test_adoption_outlives_the_sidecar_but_not_the_agent(server):
    server.load()
    assert code(server, "adopt", server.window(), "--kind", "codex") == "not_found"
    pane = remote_shell(server)
    start_puppet(server, pane)
    assert code(server, "adopt", pane) == "usage"
    assert code(server, "adopt", pane, "--kind", "nobody") == "not_found"
    adopted = server.json("adopt", pane, "--kind", "Puppet")["agent"]
    assert (adopted["state"], adopted["remote"]) == ("idle", "docker")

    server.cli("sidecar", "restart")
    answer = server.json("send", pane, "hello", "--wait")
    assert (answer["outcome"], answer["agent"]["id"]) == ("done", adopted["id"])

    server.tmux.text(pane, "a draft")
    server.wait_text(pane, "a draft")
    assert code(server, "stop", pane, "--force") == "not_permitted"
    assert "its draft" in server.json("stop", pane, check=False)["error"]
    assert server.json("send", pane, "touch typed")["message"]["reason"] == "draft"
    below = psutil.Process(int(server.format("#{pane_pid}", pane))).children(recursive=True)
    next(process for process in below if "puppet.py" in process.cmdline()[-1]).kill()
    wait_for(lambda: not server.option(pane, "@agent-state"), 20, lambda: server.screen(pane))
    assert server.json("outbox")["messages"][-1]["status"] == "failed"

    server.type(pane, "clear")
    start_puppet(server, pane)
    assert code(server, "send", pane, "hello") == "not_found"
    server.cli("adopt", pane, "--kind", "puppet")
    assert server.json("stop", pane)["agent"]["reason"] == "stopped"
    assert server.screen(pane).rstrip().endswith("far$")
    assert not (server.home / "signals").exists()
    assert not (server.work / "typed").exists()


@pytest.mark.slow
def test_printed_screen_and_agent_lost_with_its_server_come_to_nothing(server):
    server.load()
    pane = remote_shell(server, "ssh")
    server.type(pane, f"clear; cat {stand_in.RECORDINGS / stand_in.SCREENS['idle']}")
    wait_for(lambda: "Codex" in server.screen(pane) and server.screen(pane).rstrip()[-1] == "$")
    assert "no composer" in server.json("adopt", pane, "--kind", "codex", check=False)["error"]
    assert server.agent(pane) is None

    server.type(pane, str(stand_in.install(server)))
    server.wait_state(pane, "idle", remote="ssh")
    server.tmux("kill-server")
    wait_for(lambda: not server.plugin_processes())
    server.boot()
    assert server.json("list", "--all")["agents"][0]["reason"] == "lost"
    assert server.json("restore")["agents"] == []
    assert "resume it there" in server.json("resume", "codex-1", check=False)["error"]


@pytest.mark.slow
@pytest.mark.parametrize("way", [["ssh", "-t"], ["env", "A=1", "podman", "exec"]])
def test_spawn_hands_each_argument_on_whole(server, way):
    gateways.install(server, "ssh", "podman")
    codex, record = stand_in.install(server), server.folder / "bin/record"
    record.write_text(f'#!/bin/sh\nprintf "%s\\0" "$@" >~/arguments\nexec {codex}\n')
    record.chmod(0o755)
    command = json.dumps([*way, "box", "record"])
    server.configure(f'[presets.far]\nkind = "codex"\ncommand = {command}\n')
    with (server.home / ".config/tmux-agents/config.toml").open("a") as file:
        file.write(f"[agents.nfx]\ncommand = {command}\n")
    assert code(server, "spawn", "nfx") == "config"
    assert code(server, "spawn", "far", "--worktree", "x") == "usage"
    odd = ["it's $HOME; `id` \\ *", "", "two\nlines"]
    agent = json.loads(server.cli("spawn", "far", "--json", "--effort", "low", "--", *odd).stdout)
    assert (agent["agent"]["state"], agent["agent"]["takes_messages"]) == ("idle", True)
    got = (server.home / "arguments").read_text().split("\0")[:-1]
    assert got == ["-c", 'model_reasoning_effort="low"', *odd]
