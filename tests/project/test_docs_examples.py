"""The manual's examples, as they stand there, against stand-in agents."""

import os
import re
import signal
import subprocess

import pytest

from harness import LAUNCHER, ROOT, wait_for
from harness.manual import blocks
from harness.programs import needs
from harness.puppet import Puppet, install
from harness.tmux import run


@pytest.fixture
def env(server):
    """Of a shell in tmux, in a changed repository, where `claude` and `codex` are stand-ins."""
    install(server)
    with (server.home / ".config/tmux-agents/agents/puppet.toml").open("a") as profile:
        profile.write('effort = ["--effort", "{}"]\nefforts = ["high"]\n')
        profile.write('session = ["--id", "{}"]\nresume = ["--resume", "{}"]\n')
    server.configure('[presets.claude]\nkind = "puppet"\n[presets.codex]\nkind = "puppet"\n')
    (server.folder / "bin/tmux-agents").symlink_to(LAUNCHER)
    start = """git init; printf 'REVIEW_DONE\\nold\\n' >file; git add file
        git -c user.name=t -c user.email=t@example.org commit -m first; echo new >>file"""
    run(["sh", "-ec", start], server.env, cwd=server.work)
    return {**server.env, "TMUX": f"{server.socket},0,0", "TMUX_PANE": server.format("#{pane_id}")}


def shell(server, env, script):
    __tracebackhide__ = True
    script = script.replace("/path/to/tmux-agents", str(ROOT))
    return run(["sh", "-ec", script], env, cwd=server.work).stdout


def test_tmux_examples_are_sourced_and_draw_no_complaint(server):
    example = (ROOT / "conf/example.tmux.conf").read_text()
    uncommented = re.sub(r"^# (?=set )|^run .*tpm.*", "", example, flags=re.MULTILINE)
    server.attach()

    for text in (*blocks("tmux"), uncommented):
        server.tmux("source-file", "-", stdin=text)

    assert server.json("load")["warnings"] == []
    assert "@agents-summary" in server.tmux("show-options", "-gv", "status-right")
    assert server.json("list").get("warnings", []) == []


@pytest.mark.slow
@needs("jq", "docs/scripting.md")
def test_examples_of_messages_and_scripts_run(server, env):
    Puppet(server, "claude-1")
    codex = Puppet(server, "codex-1")
    messages = blocks("sh", "messages.md")[0]
    blocked, ask, _, follow, reports = blocks("sh", "scripting.md")

    assert shell(server, env, messages).count("+new") == 2
    server.cli("send", "codex-1", "deploy")
    server.wait_state(codex.pane, "blocked")
    assert shell(server, env, blocked) == "codex-1\n"
    assert shell(server, env, ask).endswith("I read this: What is left to do?\n")
    assert shell(server, env, ask.replace("claude-1", "nobody")) == "not_found\n"
    with subprocess.Popen(
        ["sh", "-c", follow], env=env, stdout=subprocess.PIPE, text=True, start_new_session=True
    ) as watch:
        first = watch.stdout.readline()
        os.killpg(watch.pid, signal.SIGTERM)
    assert first == "codex-1 blocked\n"
    for line, state in zip(reports.splitlines(), ("running", "blocked", "complete"), strict=True):
        shell(server, env, line)
        server.wait_state(env["TMUX_PANE"], state, kind="build")


@pytest.mark.slow
@needs("jq", "docs/scripting.md")
def test_example_of_several_targets_runs(server, env):
    Puppet(server, "claude-1"), Puppet(server, "codex-1")

    said = shell(server, env, blocks("sh", "scripting.md")[2])

    assert said.count("I read this: What is left to do?") == said.count("Stopped") == 2
    assert "claude-1 done\ncodex-1 done\n" in said


@pytest.mark.slow
def test_examples_of_several_agents_and_of_worktrees_run(server, env):
    branches = "git branch release-2; git remote add origin .; git fetch . HEAD:refs/remotes/"
    shell(server, env, f"{branches}origin/review-me")

    shell(server, env, "\n".join(blocks("sh", "spawning.md")[1:]))

    started = {agent["branch"] for agent in server.json("list")["agents"]}
    assert {"fix-cart-total", "fix-cart-total-codex", "fix/login", "review-me"} <= started


@pytest.mark.slow
def test_examples_of_starting_stopping_and_removing_run(server, env):
    server.attach()
    Puppet(server, "claude-1")
    typed = re.findall(r"^\$ (.*)", "".join(blocks("console", "README.md")), re.MULTILINE)

    said = shell(server, env, "\n".join([*typed, blocks("sh", "spawning.md")[0]]))

    assert "I read this: Test an empty cart" in said
    assert "Merged empty-cart into" in said
    agents = server.json("list")["agents"]
    assert "fix/login" in {agent["branch"] for agent in agents}
    assert [agent["name"] for agent in agents if agent["resumed_from"]] == ["docs"]
    assert "Unloaded" in shell(server, env, blocks("sh", "installing.md")[-1])
    wait_for(lambda: not server.plugin_processes())
