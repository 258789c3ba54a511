"""`--after` and `--with-reply`, as the command line and MCP take them."""

import json
import os
import signal

import pytest

from harness import wait_for
from harness.faults import sidecar_pid
from harness.puppet import Puppet

pytestmark = pytest.mark.slow


def busy(server, name):
    """An agent that is in a turn until `finish`."""
    agent = Puppet(server, name, "--prompt", "deploy")
    server.wait_state(agent.pane, "blocked")
    return agent


def finish(server, agent):
    server.keys(agent.pane, "1")
    server.wait_state(agent.pane, "complete")


def chained(server):
    messages = server.json("outbox")["messages"]
    return [(each["to"], each["after"]) for each in messages if each["reason"] == "after"]


def test_message_waits_for_each_agent_in_the_list_and_outlasts_a_crash(server):
    ann, bob, _ = busy(server, "ann"), busy(server, "bob"), Puppet(server, "cat")

    flags = ("--after", f"ANN, bob,{ann.pane}", "--wait", "--json")
    sending = server.popen("send", "cat", "Compare", *flags)
    wait_for(lambda: chained(server) == [("cat", ["ann", "bob"])])
    finish(server, ann)
    wait_for(lambda: chained(server) == [("cat", ["bob"])])
    os.kill(sidecar_pid(server), signal.SIGKILL)
    finish(server, bob)

    sent = json.loads(sending.communicate(timeout=60)[0])
    assert (sent["outcome"], "results" in sent) == ("done", False)
    assert len(server.json("outbox", "cat")["messages"]) == 1
    assert sent["reply"].endswith("I read this: Compare")


def test_each_recipient_gets_the_replies(server):
    Puppet(server, "ann", "--prompt", "plan A", "--wait")
    Puppet(server, "bob"), Puppet(server, "cat")

    sent = server.json("send", "@all", "Do it", "--after", "ann", "--with-reply", "--wait")

    assert [each["to"] for each in sent["messages"]] == ["bob", "cat"]
    for message in sent["messages"]:
        text = server.request("message_text", {"id": message["id"]})["answer"]["text"]
        assert text.startswith("Do it")
        assert "I read this: plan A" in text


def test_all_leaves_out_the_agents_on_the_other_side(server):
    ann = busy(server, "ann")
    Puppet(server, "bob"), Puppet(server, "cat")

    said = server.cli("send", "@all", "Follow the plan", "--after", "ann").stdout
    assert [line.split(" [")[0] for line in said.splitlines()] == [
        f"Held for {name} (after): it waits for ann" for name in ("bob", "cat")
    ]
    assert server.json("send", "bob,cat", "Then this", "--after", "@all")["messages"]
    assert chained(server) == [("bob", ["ann"]), ("cat", ["ann"])] * 2

    finish(server, ann)
    server.cli("wait", "@all", "--timeout", "30")
    assert {each["status"] for each in server.json("outbox")["messages"]} == {"delivered"}


def test_wrong_list_or_flag_sends_nothing(server):
    Puppet(server, "ann"), Puppet(server, "gone")
    server.cli("stop", "gone")
    cases = {
        ("ann", "--after", "nobody"): "not_found",
        ("ann", "--after", "@all"): "not_found",
        ("ann", "--after", "gone"): "agent_exited",
        ("ann", "--after", ""): "usage",
        ("ann", "--after", "ann"): "deadlock",
        ("ann", "--with-reply"): "usage",
        ("@all", "--with-reply", "--after", "ann", "--command"): "usage",
        ("@all", "--after", "@all"): "usage",
        ("@all", "--after", "ann"): "not_found",
        ("gone", "--after", "ann"): "not_found",
    }

    for words, code in cases.items():
        answer = server.json("send", *words, "/hi", check=False)
        assert answer["error_detail"]["code"] == code, (words, answer)

    assert server.json("outbox")["messages"] == []


def test_recipient_that_would_wait_for_itself_is_the_only_one_refused(server):
    busy(server, "ann"), Puppet(server, "bob")

    done = server.cli("send", "ann,bob", "hi", "--after", "ann", check=False)

    assert (done.returncode, done.stderr.startswith("tmux-agents: ann: ")) == (1, True)
    assert chained(server) == [("bob", ["ann"])]


def test_agent_that_follows_the_advice_gets_the_chained_reply(server):
    ann, bob, _ = Puppet(server, "ann"), busy(server, "bob"), Puppet(server, "cat")

    sent = ann.mcp.call("send_message", target="cat", message="Check", after="@all")
    assert (sent["message"]["from"], sent["message"]["after"]) == ("ann", ["bob"])
    assert "wait_for on the agents in `after` first" in sent["next"]
    finish(server, bob)

    assert ann.mcp.call("wait_for", target="bob")["outcome"] == "done"
    assert ann.mcp.call("wait_for", target="cat")["reply"].endswith("[from ann] Check")


def test_mcp_says_what_is_wrong_with_a_chain(server):
    ann, _, _ = busy(server, "ann"), Puppet(server, "bob"), Puppet(server, "cat")
    server.cli("send", "cat", "fail", "--wait", check=False)

    def send(**arguments):
        return ann.mcp.call("send_message", target="bob", message="hi", **arguments)

    assert "goes with after" in send(with_reply=True)["error"]
    assert send(after="", with_reply=False)["message"]["status"] == "delivered"
    assert "Tell the user" in send(after="cat")["next"]
    assert "end your turn" in send(after="ann")["next"]
    assert send(after="ann", wait=True)["error_detail"]["code"] == "deadlock"
