"""A message waits until other agents are done. `deploy` keeps an agent in a dialog until `y`."""

import os
import signal

import pytest

from harness import wait_for
from harness.faults import sidecar_pid, summary
from harness.puppet import Puppet
from harness.subscriber import Account, outbox, post, queue_behind_draft, wait_outbox
from tmux_agents.features.messages.retries import PROMPT

pytestmark = pytest.mark.slow

AFTER = ("held", "after")


def reply(name, prompt):
    return f"\n\n[reply from {name}]\nI only pretended, but I read this: {prompt}"


def chain(server, target, text, *words):
    return server.json("send", target, text, "--after", *words)["message"]


def block(server, pane, text="deploy"):
    post(server, pane, text)
    server.wait_state(pane, "blocked")


def test_chain_takes_each_reply_when_that_agent_is_done_and_outlasts_the_sidecar(server):
    account = Account(server)
    a, b, _ = account.start("a", "b", "c")
    block(server, a)
    block(server, b)
    post(server, "a", "owed")
    assert chain(server, "c", "compare", "a,b", "--with-reply")["after"] == ["a", "b"]
    post(server, "a", "slow and later")
    assert " after a,b " in server.cli("outbox").stdout

    assert server.json("send", "c", "passes", "--wait")["outcome"] == "done"
    assert "still waits for other agents" in server.cli("wait", "c").stderr
    server.keys(a, "y")
    wait_for(lambda: outbox(server, "c")[0]["after"] == ["b"], 30)
    server.cli("stop", "a")
    os.kill(sidecar_pid(server), signal.SIGKILL)
    server.keys(b, "y")

    account.wait_prompts("c", "passes", f"compare{reply('a', 'owed')}{reply('b', 'deploy')}")


def test_agent_at_rest_is_done_at_once(server):
    account = Account(server)
    account.start("a", "b")

    assert chain(server, "b", "go", "a", "--with-reply")["status"] == "delivered"

    assert account.prompts("b") == ["go\n\n[no reply from a]"]


def test_chain_waits_through_a_limit_and_its_retry(new_server, clock):
    server = new_server(env=clock.env)
    server.tmux("set-option", "-g", "@agents-retry", "usage_limit")
    account, other = Account(server), Account(server, "other")
    [a], _ = account.start("a"), other.start("b")
    queue_behind_draft(server, a, "limit 9000", "owed")
    server.wait_state(a, "error")
    assert chain(server, "b", "go", "a", "--with-reply")["detail"] is None

    clock.jump(9010)

    other.wait_prompts("b", f"go{reply('a', 'owed')}", timeout=60)
    assert account.prompts("a") == ["limit 9000", PROMPT, "owed"]


@pytest.mark.parametrize(("prompt", "cause"), [("fail", "has failed"), ("slow", "was interrupted")])
@pytest.mark.parametrize("remedy", [("send", "a", "mend it"), ("outbox", "release", "b")])
def test_stalled_chain_says_so_until_a_person_acts(server, prompt, cause, remedy):
    account = Account(server)
    a, _ = account.start("a", "b")
    terminal = server.attach(width=140)
    post(server, "a", prompt)
    server.wait_state(a, "error" if prompt == "fail" else "running")
    sending = server.popen("send", "b", "go", "--after", "a", "--wait")
    wait_outbox(server, "b", AFTER)

    server.cli("interrupt", "a")

    terminal.wait_text("1 stalled")
    terminal.wait_text(f"b: a {cause}")
    assert f"a {cause}; `tmux-agents outbox release b`" in sending.communicate(timeout=30)[1]
    assert (sending.returncode, account.prompts("b")) == (1, [])
    server.cli(*remedy)
    account.wait_prompts("b", "go")
    wait_for(lambda: "stalled" not in summary(server))


def test_exit_fails_its_chain_and_stalls_the_rest_until_a_resend(server):
    account = Account(server)
    a, *_ = account.start("a", "b", "c")
    block(server, a)
    first = chain(server, "b", "review", "a")
    chain(server, "c", "merge", "b", "--with-reply")

    server.cli("stop", "a", "--force")

    wait_outbox(server, "b", ("failed", "after_exited"))
    assert wait_outbox(server, "c", AFTER)[0]["detail"] == f"b did not get message {first['id']}"
    server.cli("outbox", "resend", first["id"])
    account.wait_prompts("c", f"merge{reply('b', 'review')}")


def test_circle_is_refused_and_a_resent_chain_waits_again(server):
    account = Account(server)
    a, *_ = account.start("a", "b", "c")
    block(server, a)
    first = chain(server, "b", "second", "a")
    chain(server, "c", "third", "b")

    refused = server.json("send", "a", "again", "--after", "c", check=False)

    assert refused["error_detail"]["code"] == "deadlock"
    assert "a after c after b after a" in refused["error"]
    server.cli("outbox", "cancel", first["id"])
    assert server.json("outbox", "resend", first["id"])["message"]["after"] == ["a"]
    server.keys(a, "y")
    account.wait_prompts("c", "third")
    assert [call["text"] for call in account.calls()] == ["deploy", "second", "third"]


def test_ring_of_waits_is_seen_through_a_chain(server):
    a, b, c = (Puppet(server, name) for name in "abc")
    for agent in (a, c):
        post(server, agent.name, "slow")
        server.wait_state(agent.pane, "running")
    first = a.mcp.begin("send_message", target=b.name, message="go", after=c.name, wait=True)
    wait_outbox(server, b.name, AFTER)

    closing = c.mcp.call("wait_for", target=a.name)

    assert closing["error_detail"]["code"] == "deadlock"
    assert a.mcp.result(first)["error_detail"]["code"] == "deadlock"
    wait_outbox(server, b.name, AFTER)


def test_resent_chain_gets_each_reply_once(server):
    account = Account(server)
    a, *_ = account.start("a", "b", "c")
    block(server, a)
    first = chain(server, "b", "review", "a", "--with-reply")
    chain(server, "c", "merge", "b")
    server.cli("outbox", "cancel", first["id"])
    server.keys(a, "y")
    server.wait_state(a, "complete")

    server.cli("outbox", "resend", first["id"])

    account.wait_prompts("b", f"review{reply('a', 'deploy')}")


def test_failure_stalls_though_cleared_and_its_release_passes_on_no_older_reply(server):
    account, other = Account(server), Account(server, "other")
    [a], _ = account.start("a"), other.start("b", "c")
    server.cli("send", "a", "old task", "--wait")
    server.cli("send", "a", "fail", "--wait", check=False)
    for name in "bc":
        assert chain(server, name, "go", "a", "--with-reply")["detail"] == "a has failed"

    server.cli("outbox", "release", "b")
    account.show("idle", sessionId="cleared", promptedAt=0)

    server.wait_state(a, "idle")
    assert wait_outbox(server, "c", AFTER)[0]["detail"] == "a has failed"
    assert other.prompts("b") == ["go\n\n[no reply from a]"]


def test_exit_fails_any_number_of_chains_at_once(server):
    a, _ = Account(server).start("a", "b")
    block(server, a)
    after = [server.agent(a)["id"]]
    for number in range(300):
        post(server, "b", f"step {number}", after=after)

    server.cli("stop", "a", "--force")

    wait_outbox(server, "b", *[("failed", "after_exited")] * 300)
