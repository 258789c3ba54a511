"""Updating from an earlier release while the real Claude Code and Codex run."""

import json
import time

import pytest

from harness import wait_for

pytestmark = pytest.mark.slow

KEPT = ("id", "name", "pane", "pid", "state", "since", "started", "conversation_id", "queued")


def agents(lab):
    return [{key: agent[key] for key in KEPT} for agent in lab.json("list")["agents"]]


def mcp_servers(lab):
    return {p.pid for p in lab.processes() if (p.info["cmdline"] or [])[-1:] == ["mcp"]}


def hooks(lab, kind):
    return lab.json("hooks", "status", kind, check=False)["agents"][0]


def use(lab, pane, tool, **arguments):
    """Have the agent call a tool, and return what its model got back."""
    before = len(lab.model.events("tool_result"))
    lab.cli("send", pane, f"MCP {tool} {json.dumps(arguments)}")
    while (outcome := lab.json("wait", pane, "--timeout", "50", check=False)["outcome"]) != "done":
        assert outcome == "blocked"
        lab.approve(pane)
    return lab.model.events("tool_result")[before:][-1]["text"].replace('\\"', '"')


@pytest.mark.parametrize(("kind", "other"), [("claude", "codex"), ("codex", "claude")])
def test_agent_keeps_its_name_timer_message_tools_and_hooks(lab, checkout, kind, other):
    lab.configure("[mcp]\nallow_spawn = true")
    lab.cli("hooks", "install", kind, "--mcp")
    checkout.load(lab)
    pane = lab.window()
    lab.type(pane, kind)
    if kind == "codex":
        lab.trust_hooks(pane)
    lab.wait_state(pane, "idle", timeout=60)
    lab.cli("rename", pane, "renamed")

    with lab.model.holding():
        lab.cli("send", pane, "SLOW 1")
        lab.wait_state(pane, "running")
        wait_for(lambda: lab.prompts() and lab.agent(pane)["conversation_id"], 30)
        assert lab.json("send", pane, "SAY waited")["message"]["status"] == "held"
        before, old_servers = agents(lab), wait_for(lambda: mcp_servers(lab))
        # A timer that started again within the same second would look kept.
        wait_for(lambda: time.time() > before[0]["since"] + 2)

        checkout.pull()
        checkout.reload(lab)

        assert agents(lab) == before
        assert lab.prompts() == ["SLOW 1"]
        updated = time.time()

    assert lab.json("wait", pane, "--timeout", "50")["outcome"] == "done"
    assert lab.prompts() == ["SLOW 1", "SAY waited"]
    wait_for(lambda: lab.json("explain", pane)["evidence"]["heard"]["ending"] == "finished")
    assert hooks(lab, kind)["state"] == "installed"
    assert hooks(lab, kind)["heard"] >= int(updated)

    assert '"name": "renamed"' in use(lab, pane, "list_instances")
    assert '"name": "peer"' in use(lab, pane, "spawn_agent", kind=other, effort="low", name="peer")
    assert '"to": "peer"' in use(lab, pane, "send_message", target="peer", message="hi\nSAY yes")
    assert '"reply": "yes"' in use(lab, pane, "wait_for", target="peer")
    assert '"reply": "yes"' in use(lab, pane, "read_reply", target="peer")
    use(lab, pane, "stop_agent", target="peer")
    assert [agent["name"] for agent in agents(lab)] == ["renamed"]
    assert old_servers <= mcp_servers(lab)
    assert lab.prompts().count("SAY waited") == 1
    assert lab.prompts().count("[from renamed] hi\nSAY yes") == 1

    lab.cli("hooks", "uninstall", kind)
    assert hooks(lab, kind)["state"] == "absent"
