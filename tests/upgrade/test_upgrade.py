"""Updating from an earlier release while stand-in agents run."""

import shlex
import shutil
import signal
import sys
import time
from pathlib import Path

import psutil
import pytest

from harness import composer, resurrect, stand_in, wait_for
from harness.compatibility import SAVED
from harness.puppet import Puppet
from tmux_agents.store.store import Store

pytestmark = pytest.mark.slow

KEPT = ("id", "name", "kind", "pane", "pid", "state", "reason", "since", "started", "queued")
# Like Claude Code, it reads its hooks once. Each line typed is the name of an event.
HOOKED_CLAUDE = """#!/usr/bin/env python3
import json, os, subprocess, sys
if sys.argv[1:]:
    sys.exit(1)
hooks = json.load(open(os.path.expanduser("~/.claude/settings.json")))["hooks"]
for event in map(str.strip, sys.stdin):
    payload = json.dumps({"hook_event_name": event, "session_id": "one"})
    subprocess.run(hooks[event][0]["hooks"][0]["command"], shell=True, input=payload, text=True)
"""
# Added to the stand-in for Codex, so that it has a conversation to resume.
KEEPS_A_ROLLOUT = """
import pathlib, uuid
thread = sys.argv[2] if sys.argv[1:2] == ["resume"] else str(uuid.uuid4())
name = f"rollout-2026-01-01T00-00-00-{thread}.jsonl"
path = pathlib.Path.home() / ".codex/sessions/2026/01/01" / name
path.parent.mkdir(parents=True, exist_ok=True)
rollout = path.open("a")
meta = {"id": thread, "cwd": os.getcwd(), "source": "cli", "cli_version": "0.144.6"}
if not rollout.tell():
    print(json.dumps({"type": "session_meta", "payload": meta}), file=rollout, flush=True)
def draw"""
USERS_FILES = {
    ".claude/settings.json": '{\n\t"model": "opus",\n\t"hooks": {"Stop": []}\n}',
    ".codex/config.toml": '\ufeff# Mine.\r\nmodel = "x"\r\n\r\n[tui]\r\na = 1\r\n',
    ".gemini/settings.json": '{\n  // Mine.\n  "theme": "dark"\n}\n',
}


def agents(server):
    return [{key: agent[key] for key in KEPT} for agent in server.json("list")["agents"]]


def timers(server, *panes):
    return [server.option(pane, "@agent-since") for pane in panes]


def output_of(command):
    output, errors = command.communicate(timeout=30)
    assert command.returncode == 0, errors
    return output


def test_names_timers_and_a_waiting_message_are_kept(server, checkout):
    checkout.load(server)
    working, asking = Puppet(server, "working"), Puppet(server, "asking")
    by_hand = stand_in.start(server, "running")
    server.cli("rename", by_hand, "renamed")
    server.cli("send", "working", "slow")
    server.cli("send", "asking", "deploy")
    server.wait_state(working.pane, "running")
    server.wait_state(asking.pane, "blocked")
    waiting = server.json("send", "asking", "after the update")["message"]
    assert waiting["status"] == "held"
    panes = (working.pane, asking.pane, by_hand)
    before = agents(server), timers(server, *panes)
    assert all(before[1])
    # A timer that started again within the same second would look kept.
    wait_for(lambda: time.time() > max(agent["since"] for agent in before[0]) + 2)

    checkout.pull()
    checkout.reload(server)

    assert (agents(server), timers(server, *panes)) == before
    assert "after the update" not in server.screen(asking.pane)
    server.keys(asking.pane, "y")
    assert server.json("send", "asking", "last", "--wait")["reply"].endswith("last")
    prompts = [line for line in server.screen(asking.pane).split("\n") if line.startswith("> ")]
    assert prompts[:-1] == ["> deploy", "> after the update", "> last"]
    statuses = {each["id"]: each["status"] for each in server.json("outbox")["messages"]}
    assert statuses[waiting["id"]] == "delivered"


@pytest.mark.parametrize("checkout", ["like Darwin"], indirect=True)
def test_mac_keeps_its_agents_and_its_store_although_it_was_renamed(new_server, checkout):
    server = new_server(env={"DARWIN_STEADY": "1"})
    server.launcher = checkout.launcher
    checkout.load(server)
    # That release would not know a Python agent on a Mac.
    server.add_profile("fake", composer.profile_without_answers())
    program = shlex.join([sys.executable, str(composer.PROGRAM)])
    server.load(checkout.root)
    pane = server.window(f"PYTHONHOME={sys.base_prefix} exec -a node {program}")
    server.wait_state(pane, "idle")
    server.cli("rename", pane, "keeper")
    server.tmux.text(pane, "draft")
    server.wait_text(pane, "> draft")
    assert server.json("send", "keeper", "precious")["message"]["status"] == "held"
    before, log = agents(server), server.json("sidecar", "status")["log"]

    checkout.pull()
    del server.env["DARWIN_STEADY"]
    server.cli("sidecar", "restart")

    assert checkout.runs_new_code(server)
    assert (agents(server), server.json("sidecar", "status")["log"]) == (before, log)
    server.keys(pane, "C-u")
    server.wait_text(pane, "I read this: precious", 30)


def test_old_release_refuses_a_migrated_store_and_leaves_it_untouched(server, checkout):
    store = Path(server.json("sidecar", "status")["log"]).with_name("store.sqlite")
    store.parent.mkdir(parents=True)
    shutil.copy(SAVED / "store-1.sqlite", store)
    Store(str(store)).close()
    migrated = store.read_bytes()

    refusal = server.json("list", check=False)

    assert refusal["error_detail"]["code"] == "version_mismatch"
    assert "this one reads up to 1" in refusal["error"]
    assert store.read_bytes() == migrated
    assert not list(store.parent.glob("*damaged*"))


def test_old_sidecar_keeps_its_badges_while_the_new_code_cannot_take_over(server, checkout):
    checkout.load(server)
    pane = stand_in.start(server, "running")
    badges = "#{E:@agents-summary}#{E:@agents-window-badge}"
    before = server.tmux("display-message", "-p", "-t", pane, badges)
    server.may_raise = True

    checkout.pull()
    (checkout.root / "sidecar/tmux_agents/server/sidecar.py").write_text("import no_such_module\n")
    server.load(checkout.root)

    wait_for(lambda: "keeping the old code" in server.log_tail(), 30)
    assert "●" in before
    assert server.tmux("display-message", "-p", "-t", pane, badges) == before


def test_sidecar_follows_the_update_without_a_reload(server, checkout):
    checkout.load(server)
    Puppet(server, "ann")
    before = agents(server)

    checkout.pull()

    wait_for(lambda: checkout.runs_new_code(server), 40, server.log_tail)
    assert agents(server) == before


@pytest.mark.parametrize("sidecar", ["old", "new", "down"])
def test_old_mcp_server_answers_every_tool(server, checkout, sidecar):
    server.configure("[mcp]\nallow_spawn = true")
    checkout.load(server)
    ann, _ = Puppet(server, "ann"), Puppet(server, "bob")
    mcp = ann.connect(checkout.launcher)
    # No tool is called yet, so whatever a tool imports late is still to be imported.
    greeting = mcp.answer(mcp.request("initialize"))["result"]
    assert greeting["serverInfo"]["version"] == server.json("sidecar", "status")["version"]
    # Until it is replaced, the old sidecar misses one of its own modules, and tries again later.
    server.may_raise = sidecar == "old"
    if sidecar == "down":
        server.cli("sidecar", "stop")
        wait_for(lambda: not server.plugin_processes())

    checkout.pull()
    if sidecar == "new":
        checkout.reload(server)

    answers = {
        "list_instances": mcp.call("list_instances"),
        "send_message": mcp.call("send_message", target="bob", message="héllo 日本"),
        "wait_for": mcp.call("wait_for", target="bob", timeout=20),
        "read_reply": mcp.call("read_reply", target="bob"),
        "spawn_agent": mcp.call("spawn_agent", kind="puppet", name="worker", cwd=str(server.work)),
    }
    waited = mcp.call("send_message", target="worker", message="task", wait=True, timeout=20.5)
    answers["stop_agent"] = mcp.call("stop_agent", target="worker", force=False)

    offered = mcp.answer(mcp.request("tools/list"))["result"]["tools"]
    assert {tool["name"] for tool in offered} == answers.keys()
    assert {tool: answer["error"] for tool, answer in answers.items() if "error" in answer} == {}
    listed = answers["list_instances"]["agents"]
    assert {agent["name"]: agent["you"] for agent in listed} == {"ann": True, "bob": False}
    assert "Do not resend" in answers["send_message"]["next"]
    assert answers["wait_for"]["reply"].endswith("[from ann] héllo 日本")
    assert answers["read_reply"]["reply"] == answers["wait_for"]["reply"]
    assert waited["reply"].endswith("[from ann] task")
    assert {agent["name"] for agent in agents(server)} == {"ann", "bob"}
    assert mcp.call("read_reply", target="nobody")["error_detail"]["code"] == "not_found"
    assert sidecar == "old" or checkout.runs_new_code(server)


def test_waits_that_began_before_the_update_end_after_it(server, checkout):
    """The old commands import the modules that print their results only now, from the new files."""
    checkout.load(server)
    ann, bob = Puppet(server, "ann"), Puppet(server, "bob")
    server.tmux.text(bob.pane, "a draft")
    server.wait_text(bob.pane, "a draft")
    mcp = ann.connect(checkout.launcher)
    mcp.call("list_instances")
    by_mcp = mcp.begin("wait_for", target="bob", until="complete")
    send = server.popen("send", "bob", "hello", "--wait")
    wait = server.popen("wait", "bob", "--until", "complete")
    cancelled = server.popen("wait", "ann", "--until", "running")
    watch = server.popen("watch")
    commands = [psutil.Process(each.pid) for each in (send, wait, cancelled, watch)]
    wait_for(lambda: all(each.net_connections("unix") for each in commands))
    wait_for(lambda: server.agent(bob.pane)["queued"])

    checkout.pull()
    checkout.reload(server)
    server.keys(bob.pane, "C-u")

    assert mcp.result(by_mcp)["reply"].endswith("hello")
    assert "I read this: hello" in output_of(send)
    assert "complete" in output_of(wait)
    assert any("complete" in line for line in watch.stdout), watch.stderr.read()
    assert server.screen(bob.pane).count("> hello") == 1
    cancelled.send_signal(signal.SIGINT)
    assert cancelled.communicate(timeout=30)[1] == "tmux-agents: interrupted\n"


def test_stored_hooks_still_report(server, checkout):
    program = server.folder / "bin/claude"
    program.write_text(HOOKED_CLAUDE)
    program.chmod(0o755)
    server.cli("hooks", "install", "claude")
    checkout.load(server)
    pane = server.window()
    server.type(pane, "claude")
    wait_for(lambda: server.agent(pane))
    server.type(pane, "UserPromptSubmit")
    server.wait_state(pane, "running", source="hook")

    checkout.pull()
    checkout.reload(server)

    server.type(pane, "Stop")
    server.wait_state(pane, "complete", source="hook")
    assert server.json("hooks", "status", "claude")["agents"][0]["state"] == "installed"


@pytest.mark.parametrize("reloaded", [False, True], ids=["old bindings", "reloaded"])
def test_keys_still_work(server, checkout, reloaded):
    checkout.load(server)
    terminal = server.attach()
    ann, bob = Puppet(server, "ann"), Puppet(server, "bob")
    server.cli("send", "bob", "deploy")
    server.wait_state(bob.pane, "blocked")

    checkout.pull()
    if reloaded:
        checkout.reload(server)

    terminal.keys("C-b", "N")
    wait_for(lambda: server.tmux("list-clients", "-F", "#{pane_id}") == bob.pane)
    server.tmux("select-window", "-t", ann.pane)
    terminal.keys("C-b", "S")
    terminal.wait_text("To: ann")
    terminal.text("by key\r")
    server.wait_text(ann.pane, "I read this: by key")
    wait_for(lambda: "To: ann" not in terminal.screen())
    terminal.keys("C-b", "A")
    terminal.wait_text("bob  blocked")


def test_resurrect_restores_from_an_old_save(new_server, checkout):
    plugin = shlex.quote(shlex.quote(str(checkout.root / "agents.tmux")))
    config = f"run-shell {plugin}\nrun-shell 'tmux {resurrect.LOAD}'\n"
    server = new_server(config)
    wait_for(lambda: server.tmux("show", "-gqv", "@resurrect-hook-post-save-layout"))
    stand_in.install(server).write_text(stand_in.PROGRAM.replace("\ndef draw", KEEPS_A_ROLLOUT))
    pane = stand_in.start(server)
    conversation = wait_for(lambda: server.agent(pane)["conversation_id"])
    server.cli("rename", pane, "saved")
    old_save = resurrect.save(server)

    checkout.pull()

    # The hook that the old release set now runs the new code.
    ours = [line for line in old_save.split("\n") if line.startswith("tmux-agents\t")]
    assert len(ours) == 1
    assert ours[0] in resurrect.save(server).split("\n")
    resurrect.last(server).write_text(old_save)
    resurrect.crash(server, config)
    wait_for(lambda: server.tmux("show", "-gqv", "@resurrect-hook-post-restore-all"))
    resurrect.restore(server)
    resurrect.wait_until_done(server)
    pane = server.format("#{pane_id}", "main:1")
    server.wait_state(pane, "idle", name="saved", conversation_id=conversation)
    assert checkout.runs_new_code(server)


@pytest.mark.parametrize("edited", [False, True], ids=["untouched", "edited since"])
def test_uninstall_removes_what_the_old_release_installed(server, checkout, edited):
    def files():
        paths = (p for p in server.home.rglob("*") if ".local" not in p.parts)
        return {str(p.relative_to(server.home)): p.is_file() and p.read_bytes() for p in paths}

    for name, text in USERS_FILES.items():
        (server.home / name).parent.mkdir()
        (server.home / name).write_bytes(text.encode())
    kinds = ["claude", "codex", "gemini", "pi", "opencode", "cursor", "agy"]
    for program in (*kinds, "cursor-agent"):
        (server.folder / "bin" / program).touch(0o755)
    expected = files()
    installed = server.json("hooks", "install", *kinds, "--mcp", "--skill")["agents"]
    assert all(agent["parts"] for agent in installed)
    for name in USERS_FILES if edited else ():
        addition = b"# Later.\n" if name.endswith(".toml") else b"\n"
        (server.home / name).write_bytes((server.home / name).read_bytes() + addition)
        expected[name] += addition

    checkout.pull()

    status = server.json("hooks", "status", *kinds)["agents"]
    for now, before in zip(status, installed, strict=True):
        # The skill teaches each release's tools, so it alone may be outdated.
        others = [each for each in now["problems"] if "SKILL.md" not in str(each)]
        assert others == before["problems"]
        assert now["parts"] == before["parts"]
        assert now["state"] in (before["state"], "outdated")
        assert now["state"] == before["state"] or others != now["problems"]
    server.cli("hooks", "uninstall")
    assert files() == expected
