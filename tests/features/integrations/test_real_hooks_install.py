"""Real agents, started by hand after `hooks install --mcp --skill`."""

import json
import re
import shutil

import pytest

from harness import ROOT, wait_for
from harness.tmux import run


@pytest.mark.main_flow
@pytest.mark.parametrize("program", ["claude", "codex", "codex-0.144", "gemini"])
def test_agent_takes_what_was_installed_and_outlives_the_plugin(lab, program):
    kind, plugin = program.partition("-")[0], lab.folder / "it's a $HOME plugin"
    for name in ("conf", "scripts", "sidecar"):
        shutil.copytree(ROOT / name, plugin / name)
    (plugin / ".envs").symlink_to(ROOT / ".envs")

    def hooks(*words):
        command = [plugin / "scripts/tmux-agents", "hooks", *words, kind, "--json"]
        return json.loads(run(command, lab.env).stdout)["agents"][0]

    installed = hooks("install", "--mcp", "--skill")
    lab.load()
    pane = lab.window()
    lab.type(pane, program)
    if kind == "codex":
        assert installed["state"] == "untrusted"
        lab.trust_hooks(pane)
        wait_for(lambda: hooks("status")["state"] == "installed", 30, lambda: lab.screen(pane))
    lab.wait_state(pane, "idle", timeout=60)

    lab.cli("send", pane, "MCP list_instances {}")
    if kind != "codex":
        lab.wait_state(pane, "blocked", timeout=30, reason="permission")
        lab.approve(pane)
    lab.wait_state(pane, "complete", timeout=60)
    result = lab.model.events("tool_result")[-1]["text"].replace("\\", "")
    assert f'"name": "{kind}-1"' in result
    assert '"you": true' in result
    wait_for(lambda: hooks("status")["heard"], 20)

    shutil.rmtree(plugin)
    answer = lab.json("send", pane, "SAY still here", "--wait", "--timeout", "60", check=False)
    assert answer["reply"] == "still here", (answer, lab.screen(pane))
    assert not re.search("hook.*(fail|error)", lab.screen(pane).lower())
    assert lab.json("hooks", "status", kind)["agents"][0]["state"] == "gone"
