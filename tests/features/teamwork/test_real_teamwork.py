"""Real agents that use our MCP server, and our command line from their shell tools."""

import json
import re

import pytest

from harness import ROOT, wait_for


def spawn(lab, program, *flags, more=""):
    kind = program.partition("-")[0]
    lab.configure(f'[agents.{kind}]\ncommand = "{program}"\n{more}')
    return lab.json("spawn", kind, *flags)["agent"]


def use(lab, agent, tool, *, approve=False, **arguments):
    """Have the agent call a tool, and return what its model got back."""
    before = len(lab.model.events("tool_result"))
    lab.cli("send", agent["id"], f"MCP {tool} {json.dumps(arguments)}")
    if approve:
        lab.wait_state(agent["pane"], "blocked", reason="permission")
        lab.approve(agent["pane"])
    assert lab.json("wait", agent["id"], "--timeout", "60")["outcome"] == "done"
    return lab.model.events("tool_result")[before:][-1]["text"].replace('\\"', '"')


@pytest.mark.main_flow
@pytest.mark.parametrize("program", ["codex", "codex-0.144"])
def test_claude_and_codex_ask_each_other_with_no_dialog(lab, program):
    codex = spawn(lab, program)
    claude = lab.json("spawn", "claude", "--prompt", "MCP list_instances {}", "--wait")["agent"]
    [listed] = lab.model.events("tool_result")
    assert [a["name"] for a in json.loads(listed["text"])["agents"] if a["you"]] == ["claude-1"]

    for asker, other in ((claude, codex), (codex, claude)):
        answer = f"from-{other['kind']}"
        sent = use(lab, asker, "send_message", target=other["name"], message=f"hi\nSAY {answer}")
        assert '"status": "delivered"' in sent
        assert f'"reply": "{answer}"' in use(lab, asker, "wait_for", target=other["name"])
        assert f'"reply": "{answer}"' in use(lab, asker, "read_reply", target=other["name"])
        assert lab.prompts().count(f"[from {asker['name']}] hi\nSAY {answer}") == 1


@pytest.mark.parametrize("program", ["pi", "pi-1.10", "opencode"])
def test_spawned_agent_asks_claude_under_its_own_name(lab, program):
    asker = spawn(lab, program)
    lab.cli("spawn", "claude")

    said = use(lab, asker, "send_message", target="claude-1", message="hi\nSAY yes", wait=True)

    assert '"reply": "yes"' in said
    assert f"[from {asker['name']}] hi\nSAY yes" in lab.prompts()
    assert "not_found" in use(lab, asker, "read_reply", target="nobody")


@pytest.mark.main_flow
def test_claude_spawns_a_worker_waits_for_it_and_stops_it(lab):
    boss = spawn(lab, "claude", more="[mcp]\nallow_spawn = true")

    assert "effort_required" in use(lab, boss, "spawn_agent", approve=True, kind="codex")
    use(lab, boss, "spawn_agent", approve=True, kind="codex", effort="low", name="worker")
    done = use(lab, boss, "send_message", target="worker", message="task\nSAY finished", wait=True)
    use(lab, boss, "stop_agent", approve=True, target="worker")

    assert '"reply": "finished"' in done
    worker = lab.json("list", "--all")["agents"][1]
    assert (worker["name"], worker["reason"], worker["effort"]) == ("worker", "stopped", "low")


def test_second_codex_under_the_daemon_is_not_taken_for_the_first(lab):
    launcher = ROOT / "scripts/tmux-agents"
    with (lab.home / ".codex/config.toml").open("a") as config:
        config.write(
            f'[mcp_servers.ta]\ncommand = "{launcher}"\nargs = ["-S", "{lab.socket}", "mcp"]\n'
            'default_tools_approval_mode = "approve"\n'
        )
    first, second = (lab.agent(lab.ready("codex-daemon")) for _ in range(2))

    use(lab, second, "send_message", target=first["name"], message="by MCP", wait=True)
    lab.cli("send", second["id"], f"RUN {launcher} -S {lab.socket} send codex-1 'by shell'")
    lab.wait_state(second["pane"], "blocked")
    lab.approve(second["pane"])

    wait_for(lambda: "[from codex-2] by shell" in lab.prompts(), 30, lab.prompts)
    assert "[from codex-2] by MCP" in lab.prompts()


@pytest.mark.parametrize("program", ["codex", "codex-0.144"])
def test_command_line_in_codexs_sandbox_points_to_mcp(lab, program):
    spawn(lab, program, "--json", "--", "-a", "never", "-s", "workspace-write")

    lab.cli("send", "codex-1", "RUN tmux-agents list --json", "--wait")

    result = lab.model.events("tool_result")[-1]["text"]
    assert "sandboxed" in result
    assert "MCP" in result


def test_two_agents_that_wait_for_each_other_are_told_at_once(lab):
    def asking(target, message):
        arguments = {"target": target, "message": f"hi\n{message}", "wait": True}
        return f"MCP send_message {json.dumps(arguments)}"

    spawn(lab, "codex")

    lab.cli("spawn", "claude", "--prompt", asking("codex-1", asking("claude-1", "SAY late")))

    wait_for(lambda: len(lab.model.events("tool_result")) == 2, 30, lab.model.events)
    assert all("deadlock" in result["text"] for result in lab.model.events("tool_result"))
    wait_for(lambda: "[from codex-1] hi\nSAY late" in lab.prompts(), 30, lab.prompts)


def test_agent_chains_a_message_under_its_own_name_and_within_its_limit(lab):
    lab.configure("[mcp]\nmax_messages = 1")
    boss = lab.json("spawn", "claude", "--name", "boss")["agent"]
    lab.cli("spawn", "codex", "--name", "author")
    lab.cli("spawn", "claude", "--name", "reviewer")
    chained = {"target": "reviewer", "message": "Review it.", "after": "author", "with_reply": True}

    with lab.model.holding():
        lab.cli("send", "author", "SLOW 1")
        lab.cli("send", "author", "SAY the cart is fixed")
        held = use(lab, boss, "send_message", **chained)
        assert '"reason": "after"' in held
        assert "do not resend" in held
        # This is typed, because a person's `send` would start the count anew.
        lab.prompt(boss["pane"], f"MCP send_message {json.dumps(chained)}")
        wait_for(lambda: "rate_limited" in lab.model.events("tool_result")[-1]["text"], 30)
        assert not any(prompt.startswith("[from boss]") for prompt in lab.prompts())

    assert "the cart is fixed" in use(lab, boss, "wait_for", target="author")
    assert use(lab, boss, "wait_for", target="@all").count('"outcome": "done"') == 2
    [got] = [prompt for prompt in lab.prompts() if prompt.startswith("[from boss] Review it.")]
    assert "author" in got
    assert "the cart is fixed" in got


def test_codex_gets_the_long_replies_of_two_agents_uncut(lab):
    words = [f"w{number:05}" for number in range(4000)]
    boss = spawn(lab, "codex")
    lab.cli("spawn", "claude,claude")
    lab.cli("send", "claude-1,claude-2", f"SAY {' '.join(words)}", "--wait")

    first = use(lab, boss, "wait_for", target="@all")

    starts = re.findall(r'"reply": "([w\d ]*)', first)
    cursors = re.findall(r"cursor\W+(\w+-2)", first)
    assert len(starts) == 2
    for start, cursor in zip(starts, cursors, strict=True):
        rest = use(lab, boss, "read_reply", target="claude-1", cursor=cursor)
        assert (start + re.findall(r'"reply": "([w\d ]*)', rest)[0]).split() == words
