"""The rules for agents, over MCP and from their shell tools alike."""

import json
import uuid

import pytest

from harness import ROOT, stand_in, wait_for
from harness.puppet import Puppet

SKIP = ("--permissions", "skip")
MAY_SPAWN = "[mcp]\nallow_spawn = true\n"


def sends(agent, target, text="hi"):
    """The answer by each way."""
    yield agent.mcp.call("send_message", target=target, message=text)
    yield agent.shell("send", target, text)


def spawns(agent, kind, **flags):
    yield agent.mcp.call("spawn_agent", kind=kind, **flags)
    yield agent.shell("spawn", kind, *(f"--{flag}={value}" for flag, value in flags.items()))


def stops(agent, target):
    yield agent.mcp.call("stop_agent", target=target)
    yield agent.shell("stop", target)
    yield agent.shell("stop", target, "--force")
    yield agent.shell("interrupt", target)


def refused(answers, saying, code="not_permitted"):
    __tracebackhide__ = True
    for answer in answers:
        assert answer.get("error_detail") == {"code": code, "retryable": False}, answer
        assert saying in answer["error"]


def reconfigure(server, text):
    server.configure(text)
    assert "warnings" not in server.json("list")


def names(server):
    return sorted(agent["name"] for agent in server.json("list")["agents"])


def cancelled_message(sender, target):
    """The id of one that could be resent. `target` must be in a turn."""
    message = sender.shell("send", target, "again")["message"]["id"]
    assert sender.shell("outbox", "cancel", message)["message"]["status"] == "cancelled"
    return message


def past_conversation(server, approval, sandbox):
    """The id of a Codex conversation on disk that had those permissions."""
    recording = ROOT / "tests/recordings/records/codex-0.177.3/turn.jsonl"
    lines = recording.read_text().splitlines()
    records = [json.loads(line) for line in lines if "thread_settings_applied" not in line]
    conversation = str(uuid.uuid4())
    for record in records:
        if record["type"] == "session_meta":
            record["payload"] |= {"id": conversation, "session_id": conversation}
        if record["type"] == "turn_context":
            record["payload"] |= {"approval_policy": approval, "sandbox_policy": {"type": sandbox}}
        if record["type"] in ("session_meta", "turn_context"):
            record["payload"]["cwd"] = str(server.work)
    file = server.home / f".codex/sessions/2026/01/01/rollout-2026-01-01-{conversation}.jsonl"
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text("".join(json.dumps(record) + "\n" for record in records))
    return conversation


@pytest.mark.slow
def test_agent_sends_no_slash_command_and_nothing_to_itself(server):
    server.configure(f"{MAY_SPAWN}allow_escalation = true")
    ann, _ = Puppet(server, "ann", *SKIP), Puppet(server, "bob")

    refused([ann.shell("send", "bob", "/clear", "--command")], "no setting")
    refused(sends(ann, "ann"), "you are ann", "usage")
    refused([ann.mcp.call("wait_for", target="ann", marker="X")], "you are ann", "usage")

    for _ in sends(ann, "bob", "/clear"):
        assert ann.mcp.call("wait_for", target="bob")["reply"].endswith("[from ann] /clear")


@pytest.mark.slow
def test_only_an_agent_that_skips_permissions_writes_to_one_that_does(server):
    ann, bold = Puppet(server, "ann"), Puppet(server, "bold", *SKIP)
    Puppet(server, "rash", *SKIP)
    server.cli("send", "ann", "slow")
    Puppet(server, "busy", "--prompt", "slow")
    own, others = cancelled_message(ann, "busy"), cancelled_message(bold, "busy")

    refused(sends(ann, "rash"), "mcp.allow_escalation")
    refused([ann.shell("outbox", "resend", own, "--to", "rash")], "mcp.allow_escalation")
    refused((ann.shell("outbox", verb, others) for verb in ("resend", "cancel")), "its own")
    assert server.json("outbox", "rash")["messages"] == []

    assert all("message" in sent for to in ("rash", "ann") for sent in sends(bold, to))
    reconfigure(server, "[mcp]\nallow_escalation = true")
    assert all("message" in sent for sent in sends(ann, "rash"))
    assert ann.shell("outbox", "resend", own, "--to", "rash")["message"]["to"] == "rash"


@pytest.mark.slow
def test_setting_that_a_refusal_names_holds_from_the_next_call(server):
    ann, _ = Puppet(server, "ann"), Puppet(server, "bold", *SKIP)
    refused(sends(ann, "bold"), "mcp.allow_escalation")

    server.configure("[mcp]\nallow_escalation = true")

    assert "message" in ann.mcp.call("send_message", target="bold", message="hi")


def test_by_default_an_agent_starts_and_stops_none(server):
    ann, _ = Puppet(server, "ann", *SKIP), Puppet(server, "bob")
    past = past_conversation(server, "on-request", "read-only")

    refused(spawns(ann, "puppet"), "mcp.allow_spawn")
    refused([ann.shell("run", "puppet"), ann.shell("resume", past)], "mcp.allow_spawn")
    refused(stops(ann, "bob"), "mcp.allow_spawn")

    assert names(server) == ["ann", "bob"]


@pytest.mark.slow
def test_agents_spawn_up_to_the_limit_and_stop_only_their_own(server):
    server.configure(f"{MAY_SPAWN}max_spawned = 2")
    ann, bob = Puppet(server, "ann"), Puppet(server, "bob")
    past = past_conversation(server, "on-request", "read-only")

    at_once = [ann.mcp.begin("spawn_agent", kind="puppet", prompt="slow") for _ in range(3)]
    answers = sorted(map(ann.mcp.result, at_once), key=lambda answer: "error" in answer)
    first, second = (answer["agent"]["name"] for answer in answers[:2])

    refused([answers[2], *spawns(bob, "puppet")], "mcp.max_spawned")
    refused([bob.shell("run", "puppet"), bob.shell("resume", past)], "mcp.max_spawned")
    refused([*stops(bob, first), ann.mcp.call("stop_agent", target="bob")], "mcp.allow_spawn")
    assert ann.shell("interrupt", first)["interrupted"]
    assert ann.shell("stop", first)["agent"]["state"] == "exited"
    assert ann.mcp.call("stop_agent", target=second)["agent"]["state"] == "exited"
    assert all("agent" in answer for answer in spawns(bob, "puppet"))


def test_only_an_agent_that_skips_permissions_starts_one_that_does(server):
    stand_in.install(server)
    rules = f'[presets.wild]\nkind = "puppet"\npermissions = "skip"\n{MAY_SPAWN}'
    server.configure(rules)
    ann, bold = Puppet(server, "ann"), Puppet(server, "bold", *SKIP)
    past = past_conversation(server, "never", "danger-full-access")

    refused(spawns(ann, "puppet", permissions="skip"), "mcp.allow_escalation")
    refused(spawns(ann, "wild"), "mcp.allow_escalation")
    for words in (("spawn", "puppet", "--", "-y"), ("run", "puppet", "-y"), ("resume", past)):
        refused([ann.shell(*words)], "mcp.allow_escalation")
    assert names(server) == ["ann", "bold"]

    assert bold.mcp.call("spawn_agent", kind="wild")["agent"]["permissions"] == "skip"
    reconfigure(server, f"{rules}allow_escalation = true")
    assert ann.shell("resume", past)["agent"]["permissions"] == "skip"


@pytest.mark.slow
def test_agent_must_choose_an_effort_for_codex(server):
    stand_in.install(server)
    server.configure(MAY_SPAWN)
    ann = Puppet(server, "ann")

    refused([*spawns(ann, "codex"), ann.shell("run", "codex")], "low", "effort_required")

    assert ann.shell("spawn", "codex", "--effort", "low")["agent"]["effort"] == "low"


@pytest.mark.slow
def test_rate_limit_ends_an_exchange_and_tells_the_user_until_they_speak(server):
    server.configure("[mcp]\nmax_messages = 3")
    server.tmux("set", "-g", "status-right", "#{E:@agents-summary}")
    server.tmux("set", "-g", "status-right-length", "120")
    ann, bob = Puppet(server, "ann"), Puppet(server, "bob", "--prompt", "slow")
    Puppet(server, "cat")
    terminal, watch = server.attach(200), server.popen("watch")
    watch.stdout.readline()
    old = cancelled_message(ann, "bob")
    assert all("message" in sent for sent in sends(bob, "ann"))

    refused([*sends(bob, "ann"), *sends(ann, "bob")], "mcp.max_messages", "rate_limited")
    refused([ann.shell("outbox", "resend", old)], "mcp.max_messages", "rate_limited")

    terminal.wait_text("rate limit (ann and bob were cut off)")
    assert terminal.status().count("rate limit") == 1
    event = next(e for e in map(json.loads, watch.stdout) if e["t"] == "rate_limited")
    assert (event["from"], event["to"]) == ("bob", "ann")
    assert "message" in ann.shell("send", "cat", "hi")

    server.cli("send", "ann", "go on")
    wait_for(lambda: "rate limit" not in terminal.status(), explain=terminal.status)
    assert all("message" in sent for sent in sends(ann, "bob"))


@pytest.mark.slow
@pytest.mark.parametrize("ring", [["ann", "bob"], ["ann", "bob", "cat"]], ids=len)
def test_agents_that_wait_for_each_other_are_all_told(server, ring):
    first, *others = (Puppet(server, name, "--prompt", "slow") for name in ring)

    with first.begin("send", ring[1], "well?", "--wait") as by_shell:
        targets = [*ring[2:], ring[0]]
        waits = [
            (agent.mcp, agent.mcp.begin("wait_for", target=target))
            for agent, target in zip(others, targets, strict=True)
        ]
        answers = [json.load(by_shell), *(mcp.result(number) for mcp, number in waits)]

    refused(answers, "waiting for each other", "deadlock")
    told = dict(zip(ring, (answer["error"] for answer in answers), strict=True))
    [yielding] = [name for name in ring if "end your turn" in told[name]]
    for name in ring:
        assert all(other in told[name] for other in ring if other != name)
        assert name == yielding or f"{yielding} has been told" in told[name]


@pytest.mark.slow
def test_wait_that_is_already_over_or_cancelled_is_no_deadlock(server):
    ann, bob = Puppet(server, "ann", "--prompt", "slow"), Puppet(server, "bob")
    waiting = ann.mcp.begin("send_message", target="bob", message="slow", wait=True)
    server.wait_state(bob.pane, "running")
    wait_for(lambda: server.json("outbox", "bob")["messages"][0]["status"] == "delivered")

    assert bob.mcp.call("wait_for", target="ann", until="running").get("outcome") == "done"
    assert bob.mcp.call("wait_for", target="ann", timeout=0).get("outcome") == "timeout"
    assert ann.mcp.answered(waiting) is None

    ann.mcp.write({"method": "notifications/cancelled", "params": {"requestId": waiting}})
    ann.mcp.call("list_instances")
    assert bob.mcp.call("wait_for", target="ann", timeout=0.3).get("outcome") == "timeout"
