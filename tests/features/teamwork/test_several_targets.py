"""`send`, `wait` and `stop` with a list of agents or `@all`, from a shell and over MCP."""

import json
import os
import signal
import time

import pytest

from harness import stand_in, wait_for
from harness.faults import sidecar_pid
from harness.puppet import Puppet
from tmux_agents.core.errors import Failure
from tmux_agents.features.teamwork.target_lists import is_list, targets_in


def by_name(answer):
    """Each agent's error code, or else its outcome, its message's status or its state."""
    return {
        each["agent"]["name"]: each.get("error_detail", {}).get("code")
        or each.get("outcome")
        or each.get("message", {}).get("status")
        or each["agent"]["state"]
        for each in answer["results"]
    }


def run(server, *words):
    done = server.cli(*words, "--json", check=False)
    return done.returncode, json.loads(done.stdout)


def sent_to(server):
    return [message["to"] for message in server.json("outbox")["messages"]]


def reporter(server):
    pane = server.window("exec cat")
    server.tmux("set-option", "-p", "-t", pane, "@agent-report", "running")
    return server.wait_state(pane, "running")["name"]


def test_list_is_read_without_blanks_and_all_in_any_case():
    assert targets_in(" Ann , %3,@ALL ") == ["Ann", "%3", "@all"]
    assert all(map(is_list, ["a,b", "a,a", " @All"]))
    assert not any(map(is_list, ["ann", "all", "%3", ""]))


@pytest.mark.parametrize("text", ["ann,", ",ann", "ann, ,bob", ",", ""])
def test_empty_entry_is_refused(text):
    with pytest.raises(Failure, match="empty entry"):
        targets_in(text)


def test_each_agent_is_sent_to_waited_for_and_stopped_once(server):
    ann, _ = Puppet(server, "ann"), Puppet(server, "bob")

    status, sent = run(server, "send", f"BOB, ann,{ann.pane},{ann.id}", "hi", "--wait")

    assert status == 0
    assert [each["to"] for each in sent["messages"]] == sent_to(server) == ["bob", "ann"]
    assert [each["name"] for each in sent["agents"]] == ["bob", "ann"]
    assert all(each["reply"].endswith("I read this: hi") for each in sent["results"])
    assert server.cli("wait", "@all").stdout.count("done: ") == 2
    assert server.cli("stop", "ann,bob").stdout.count("Stopped ") == 2
    assert server.json("list")["agents"] == []


@pytest.mark.slow
def test_mistake_in_the_command_does_nothing_to_anyone(server):
    Puppet(server, "ann")
    cases = [
        (("send", "ann,bbo", "hi"), 1, "no live agent is 'bbo'"),
        (("send", "ann,", "hi"), 2, "empty entry"),
        (("send", "@al", "hi"), 1, "no live agent is '@al'"),
        (("send", "@all", " "), 2, "the message is empty"),
        (("send", "@all", "hi", "--command"), 2, "starts with /"),
        (("stop", "@all,bbo"), 1, "no live agent is 'bbo'"),
        (("wait", "ann,ann", "--until", "bored"), 2, "is no state"),
    ]

    for words, status, said in cases:
        done = run(server, *words)
        assert (done[0], said in done[1]["error"]) == (status, True), done

    assert sent_to(server) == []
    assert len(server.json("list")["agents"]) == 1


@pytest.mark.slow
def test_shape_follows_what_was_written_and_not_how_many_match(server):
    Puppet(server, "ann")

    assert set(server.json("send", "ann", "hi")) == {"v", "message"}
    assert set(server.json("wait", "ann")) == {"v", "agent", "outcome", "warnings"}
    for target in ("@all", "ann,ann"):
        assert set(server.json("wait", target)) == {"v", "agents", "results", "warnings"}
        assert len(server.json("send", target, "hi")["messages"]) == 1
    assert by_name(server.json("stop", "@all")) == {"ann": "exited"}
    for words in (("send", "@all", "hi"), ("wait", "@all"), ("stop", "@all")):
        status, answer = run(server, *words)
        assert (status, answer["error"]) == (1, "@all matches no agent: no agent is running")


@pytest.mark.slow
def test_failure_of_one_is_its_own_result(server):
    for name in ("ann", "gone"):
        Puppet(server, name)
    server.cli("stop", "gone")
    build = reporter(server)

    status, sent = run(server, "send", f"gone,{build},ann", "hi")
    assert status == 1
    assert by_name(sent) == {"gone": "agent_exited", build: "not_permitted", "ann": "delivered"}
    assert [each["to"] for each in sent["messages"]] == ["ann"]

    status, waited = run(server, "wait", "gone,ann")
    assert (status, by_name(waited)) == (1, {"gone": "exited", "ann": "done"})

    stopped = server.cli("stop", f"{build},gone,ann", check=False)
    assert (stopped.returncode, stopped.stdout.count("Stopped")) == (1, 2)
    assert stopped.stderr.startswith(f"tmux-agents: {build}: ")


@pytest.mark.slow
def test_all_waits_for_a_pane_that_only_reports_but_neither_writes_to_it_nor_stops_it(server):
    Puppet(server, "ann")
    build = reporter(server)
    left_out = f"@all leaves out {build}, which only reports a state"

    sent = server.json("send", "@all", "hi")
    assert (list(by_name(sent)), sent["warnings"]) == (["ann"], [left_out])
    waited = run(server, "wait", "@all", "--timeout", "3")[1]
    assert by_name(waited) == {"ann": "done", build: "timeout"}
    assert by_name(server.json("stop", "@all")) == {"ann": "exited"}
    assert left_out in run(server, "stop", "@all")[1]["error"]


@pytest.mark.slow
def test_replies_are_labelled_and_a_failed_turn_hides_none(server):
    Puppet(server, "ann"), Puppet(server, "bob"), Puppet(server, "cat", "--prompt", "deploy")
    server.cli("wait", "cat", "--until", "blocked")

    done = server.cli("send", "cat,ann,bob", "--wait", input="hi", check=False)

    cat, ann, bob = (part.strip() for part in done.stdout.split("== ")[1:])
    assert (cat[:4], ann[:4], bob[:4]) == ("cat ", "ann ", "bob ")
    assert ann.endswith("I read this: hi")
    assert bob.endswith("I read this: hi")
    assert (done.returncode, "blocked: cat" in done.stderr) == (1, True)


@pytest.mark.slow
def test_waits_run_at_the_same_time_and_share_one_timeout(server):
    ann, bob, _ = (Puppet(server, name) for name in ("ann", "bob", "cat"))
    began = time.monotonic()
    status, waited = run(server, "wait", "@all", "--until", "running", "--timeout", "3")
    assert (status, set(by_name(waited).values())) == (1, {"timeout"})
    assert time.monotonic() - began < 6

    waiting = server.popen("wait", "ann,bob", "--until", "running", "--json")
    time.sleep(2)
    server.cli("send", "bob", "slow")
    server.wait_state(bob.pane, "running")
    server.cli("interrupt", "bob")
    server.cli("send", ann.name, "slow")

    assert by_name(json.loads(waiting.communicate(timeout=20)[0])) == {"ann": "done", "bob": "done"}


@pytest.mark.slow
def test_agents_that_will_not_stop_are_given_up_on_together(server):
    Puppet(server, "ann")
    program = stand_in.install(server)
    stubborn = "import signal\nsignal.signal(15, signal.SIG_IGN)\nimport json"
    program.write_text(program.read_text().replace("import json", stubborn))
    deaf = [server.agent(stand_in.start(server, "blocked"))["name"] for _ in range(3)]
    began = time.monotonic()
    assert run(server, "stop", deaf[0])[1]["error_detail"]["code"] == "timeout"
    alone, began = time.monotonic() - began, time.monotonic()

    status, stopped = run(server, "stop", "@all")

    assert time.monotonic() - began < 2 * alone
    assert (status, by_name(stopped)) == (1, {"ann": "exited", **dict.fromkeys(deaf, "timeout")})
    assert set(by_name(server.json("stop", "@all", "--force"))) == set(deaf)


@pytest.mark.slow
def test_repeat_after_a_crash_sends_nothing_twice_and_reaches_no_new_agent(server):
    ann, bob = (Puppet(server, name, "--prompt", "slow") for name in ("ann", "bob"))
    sending = server.popen("send", "@all", "later", "--wait", "--json")
    wait_for(lambda: len(sent_to(server)) == 4)
    sending.send_signal(signal.SIGSTOP)
    server.cli("stop", "bob")
    Puppet(server, "bob"), Puppet(server, "cat")
    os.kill(sidecar_pid(server), signal.SIGKILL)
    sending.send_signal(signal.SIGCONT)

    server.cli("interrupt", "ann")
    server.type(ann.pane, "go on")

    sent = json.loads(sending.communicate(timeout=60)[0])
    assert by_name(sent) == {"ann": "done", "bob": "exited"}
    assert [each["id"] for each in sent["agents"]] == [ann.id, bob.id]
    assert sent_to(server) == ["ann", "bob", "ann", "bob"]


@pytest.mark.slow
def test_agent_is_not_among_all_and_meets_the_rules_for_each(server):
    server.configure("[mcp]\nmax_messages = 1\nallow_spawn = true")
    ann = Puppet(server, "ann")
    Puppet(server, "bob"), Puppet(server, "bold", "--permissions", "skip")
    ann.mcp.call("spawn_agent", kind="puppet", name="child")
    ann.shell("send", "bob", "the only one")

    sent = ann.mcp.call("send_message", target="@all", message="hi", wait=True)

    assert by_name(sent) == {"bob": "rate_limited", "bold": "not_permitted", "child": "done"}
    assert sent["results"][2]["reply"].endswith("[from ann] hi")
    assert by_name(ann.shell("wait", "@all")) == dict.fromkeys(["bob", "bold", "child"], "done")
    assert by_name(ann.shell("send", "ann,ann", "hi")) == {"ann": "usage"}
    stopped = ann.mcp.call("stop_agent", target="bob,child")
    assert by_name(stopped) == {"bob": "not_permitted", "child": "exited"}


@pytest.mark.slow
@pytest.mark.parametrize("closes_the_ring", ["ann", "bob"])
def test_ring_through_one_of_several_ends_the_whole_wait_at_once(server, closes_the_ring):
    ann, bob, _ = (Puppet(server, name, "--prompt", "slow") for name in ("ann", "bob", "cat"))
    calls = {
        "ann": lambda: ann.mcp.begin("send_message", target="cat,bob", message="hi", wait=True),
        "bob": lambda: bob.mcp.begin("wait_for", target="ann"),
    }
    begun = {}
    for name in sorted(calls, key=closes_the_ring.__eq__):
        begun[name] = calls[name]()
        time.sleep(2)

    asked, told = ann.mcp.result(begun["ann"]), bob.mcp.result(begun["bob"])

    assert by_name(asked) == {"cat": "deadlock", "bob": "deadlock"}
    assert [each["message"]["status"] for each in asked["results"]] == ["held", "held"]
    errors = {"ann": asked["results"][1]["error"], "bob": told["error"]}
    assert [name for name in errors if "end your turn" in errors[name]] == [closes_the_ring]


@pytest.mark.slow
def test_mcp_gives_each_reply_with_its_advice(server):
    ann = Puppet(server, "ann")
    Puppet(server, "bob"), Puppet(server, "cat", "--prompt", "slow")

    sent = ann.mcp.call("send_message", target="bob, cat", message="hi")
    waited = ann.mcp.call("wait_for", target="bob,cat", timeout=3)

    assert all("Do not resend" in each["next"] for each in sent["results"])
    assert by_name(waited) == {"bob": "done", "cat": "timeout"}
    assert waited["results"][0]["reply"].endswith("[from ann] hi")
    assert "wait_for again" in waited["results"][1]["next"]
