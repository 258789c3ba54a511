"""Messages for another host: stored here first, passed on once, and then that host's own."""

import json
import sqlite3
import time
from contextlib import closing

import pytest

from harness import composer, hosts, wait_for
from harness.messages import listed, outcome


@pytest.fixture
def pane(here, box):
    found = composer.start(box)
    hosts.wait_agent(here, "box:fake-1", "idle")
    return found


def send(here, text, *flags, to="box:fake-1"):
    return here.json("send", to, text, *flags)["message"]


def wait_outcome(here, message, *wanted):
    __tracebackhide__ = True
    wait_for(lambda: outcome(listed(here, message)) == wanted, 30, lambda: listed(here, message))


def code_of(server, *words):
    return server.json(*words, check=False).get("error_detail", {}).get("code")


def hold_with_draft(box, pane):
    box.tmux.text(pane, "draft")
    box.wait_text(pane, "> draft")


def test_message_waits_here_while_the_host_is_down_and_an_answer_does_not(here, box, pane):
    hosts.cut(here, box)
    kept, dropped = send(here, "first"), send(here, "second")

    assert outcome(kept) == ("held", "host_down")
    hosts.wait_agent(here, "box:fake-1", "unknown", reason="host_down", queued=2)
    assert "box down" in here.format("#{E:@agents-summary}")
    assert code_of(here, "stop", "box:fake-1") == "host_down"
    assert code_of(here, "answer", "box:fake-1", "1", "--dialog", "x") == "host_down"
    here.cli("outbox", "cancel", dropped["id"])
    hosts.restore(here, box)
    wait_outcome(here, kept, "delivered", None)
    assert [(m["id"], m["preview"]) for m in box.json("outbox")["messages"]] == [
        (kept["id"], "first")
    ]
    assert box.agent(pane)["state"] != "exited"


@pytest.mark.slow
def test_reply_comes_back_and_a_wait_outlasts_a_cut(here, box, pane):
    assert "I read this: hello" in here.cli("send", "box:fake-1", "hello", "--wait").stdout
    hosts.cut(here, box)
    sending, waiting = here.popen("send", "box:fake-1", "again", "--wait"), None
    hosts.wait_agent(here, "box:fake-1", "unknown", queued=1)
    waiting = here.popen("wait", "box:fake-1", "--json")
    assert here.json("wait", "box:fake-1", "--timeout", "0.2", check=False)["outcome"] == "timeout"

    hosts.restore(here, box)

    assert json.loads(waiting.communicate(timeout=30)[0])["agent"]["state"] == "complete"
    assert "I read this: again" in box.screen(pane)
    assert "I read this: again" in sending.communicate(timeout=30)[0]


@pytest.mark.slow
def test_only_the_host_can_change_a_message_that_was_passed_on(here, box, pane):
    hold_with_draft(box, pane)
    message = send(here, "old")
    assert outcome(message) == ("held", "draft")
    hosts.cut(here, box)
    assert hosts.listed(here, "box:fake-1")["queued"] == 1

    for words in (["cancel", message["id"]], ["edit", message["id"], "lost"]):
        assert code_of(here, "outbox", *words) == "host_down"
    hosts.restore(here, box)
    here.cli("outbox", "edit", message["id"], "new")
    here.cli("outbox", "cancel", message["id"])

    assert outcome(listed(box, message)) == outcome(listed(here, message)) == ("cancelled", None)
    assert here.request("message_text", {"id": message["id"]})["answer"]["text"] == "new"
    box.keys(pane, "C-u")
    assert here.json("outbox", "resend", message["id"])["message"]["id"] == message["id"]
    box.wait_text(pane, "I read this: new", 20)
    wait_outcome(here, message, "delivered", None)


@pytest.mark.slow
def test_messages_that_were_sent_on_the_host_are_listed_and_named_with_it(here, box, pane):
    hold_with_draft(box, pane)
    theirs, ours = box.json("send", pane, "theirs")["message"], send(here, "ours")

    found = here.json("outbox", "box:fake-1")["messages"]

    assert [(m["id"], m["to"]) for m in found] == [
        (f"box:{theirs['id']}", "box:fake-1"),
        (ours["id"], "box:fake-1"),
    ]
    assert "box holds 1 more message for box:fake-1" in here.cli("outbox").stderr
    here.cli("outbox", "cancel", found[0]["id"])
    assert outcome(listed(box, theirs)) == ("cancelled", None)


@pytest.mark.slow
def test_message_in_doubt_cannot_be_cancelled_here_and_arrives_once(here, box, pane):
    (box.folder / "cut").touch()
    with hosts.stalled(box):
        sending = here.popen("send", "box:fake-1", "in doubt", "--json")
        wait_for(lambda: [m["status"] for m in here.json("outbox")["messages"]] == ["sending"])
        # The host has it, and its answer is never read.
        hosts.kill_sidecar(here)
    message = json.loads(sending.communicate(timeout=30)[0])["message"]

    assert outcome(message) == ("held", "host_down")
    assert code_of(here, "outbox", "cancel", message["id"]) == "host_down"
    hosts.restore(here, box)
    wait_outcome(here, message, "delivered", None)
    assert len(box.json("outbox")["messages"]) == 1
    assert box.screen(pane).count("> in doubt") == 1


@pytest.mark.slow
def test_host_takes_an_id_only_once(box):
    offer = {"id": "0123456789ab", "target": box.agent(composer.start(box))["id"], "text": "once"}
    offer["via"] = "link"
    box.request("take_message", offer)
    wait_outcome(box, offer, "delivered", None)

    again = box.request("take_message", offer)["answer"]["message"]

    assert (again["status"], len(box.json("outbox")["messages"])) == ("delivered", 1)


@pytest.mark.slow
def test_message_that_the_host_may_have_forgotten_is_not_offered_again(here, box, pane):
    hosts.cut(here, box)
    message = send(here, "long ago")
    here.cli("sidecar", "stop")
    [store] = here.home.glob(".local/state/tmux-agents/*/store.sqlite")
    with closing(sqlite3.connect(store)) as file, file:
        passed = f'"passed_at": {time.time() - 8 * 24 * 3600}'
        file.execute(
            """UPDATE messages SET fields = replace(fields, '"passed_at": null', ?)""", [passed]
        )

    hosts.restore(here, box)

    wait_outcome(here, message, "unconfirmed", "no_receipt")
    assert box.json("outbox")["messages"] == []


@pytest.mark.slow
def test_new_sidecar_knows_the_agents_of_a_host_that_is_down(here, box, pane):
    hosts.cut(here, box)
    first = send(here, "one")
    hosts.kill_sidecar(here)

    second = send(here, "two")
    here.cli("outbox", "edit", first["id"], "uno")
    hosts.restore(here, box)

    wait_outcome(here, second, "delivered", None)
    assert [m["preview"] for m in box.json("outbox")["messages"]] == ["uno", "two"]


@pytest.mark.slow
def test_message_fails_if_its_agent_has_gone_and_can_go_to_any_other(here, box, pane):
    near = composer.start(here)
    hosts.cut(here, box)
    message = send(here, "orphan")
    box.cli("stop", pane)
    hosts.restore(here, box)
    wait_outcome(here, message, "failed", "agent_exited")

    hold_with_draft(here, near)
    moved = here.json("outbox", "resend", message["id"], "--to", "fake-1")["message"]
    here.cli("outbox", "cancel", moved["id"])
    far = composer.start(box)
    back = here.json("outbox", "resend", moved["id"], "--to", "box:fake-1")["message"]

    assert (moved["to"], back["to"], back["status"]) == ("fake-1", "box:fake-1", "delivered")
    assert outcome(listed(here, message))[0] == "cancelled"
    box.wait_text(far, "I read this: orphan", 20)


@pytest.mark.slow
def test_lists_cross_machines_and_a_chain_does_not(here, box, pane):
    near, second = composer.start(here), composer.start(box)
    hosts.wait_agent(here, "box:fake-2", "idle")

    sent = here.json("send", "box:fake-2,fake-1,box:fake-1", "hello", "--wait")

    assert [(r["agent"]["name"], r["outcome"]) for r in sent["results"]] == [
        (name, "done") for name in ("box:fake-2", "fake-1", "box:fake-1")
    ]
    assert len({each["id"] for each in sent["messages"]}) == 3
    for to, after in (("fake-1", "box:fake-1"), ("box:fake-1", "fake-1")):
        assert code_of(here, "send", to, "x", "--after", after) == "usage"
    hosts.cut(here, box)
    send(here, "the first step")
    chained = send(here, "the second step", "--after", "@all", "--with-reply", to="box:fake-2")
    assert chained["after"] == ["box:fake-1"]
    hosts.restore(here, box)
    wait_outcome(here, chained, "delivered", None)
    assert (
        "I read this: the first step"
        in box.request("message_text", {"id": chained["id"]})["answer"]["text"]
    )
    assert {r["outcome"] for r in here.json("wait", "@all")["results"]} == {"done"}
    assert [a["state"] for a in here.json("stop", "@all")["agents"]] == ["exited"] * 3
    assert [here.agent(near), box.agent(pane), box.agent(second)] == [None] * 3


@pytest.mark.slow
def test_mistake_in_the_config_keeps_a_message_and_removing_its_host_fails_it(here, box, pane):
    hosts.cut(here, box)
    message = send(here, "waiting")

    here.configure("[hosts.box")
    here.cli("sidecar", "restart")
    assert outcome(listed(here, message)) == ("held", "host_down")
    here.configure("")

    assert here.json("hosts")["hosts"] == []
    assert outcome(listed(here, message)) == ("failed", "host_removed")


@pytest.mark.slow
def test_passed_message_is_not_changed_here_while_the_config_lacks_its_host(here, box, pane):
    hold_with_draft(box, pane)
    message = send(here, "still coming")
    here.configure("[hosts.box")
    here.cli("sidecar", "restart")

    for words in (["cancel", message["id"]], ["edit", message["id"], "other"]):
        assert code_of(here, "outbox", *words) == "host_down"

    here.configure("")
    here.cli("hosts")
    assert outcome(listed(here, message)) == ("unconfirmed", "host_removed")
    assert "may still deliver it" in here.cli("outbox").stdout


@pytest.mark.slow
def test_message_follows_its_machine_to_another_name(new_server, box):
    here, _ = new_server(), composer.start(box)
    [reach] = hosts.command_for(box)
    for_name = f'[ "$0" = "$(cat {box.folder}/way)" ] && exec {reach} "$@"'
    (box.folder / "way").write_text("lan")
    here.configure(
        "".join(hosts.table(n, command=["sh", "-c", for_name, n]) for n in ("lan", "vpn"))
    )
    here.load()
    hosts.wait_agent(here, "lan:fake-1", "idle")
    (box.folder / "way").write_text("none")
    hosts.bridges(box)[0].kill()
    hosts.wait_host(here, "down", "lan")
    sending = here.popen("send", "lan:fake-1", "hello", "--wait", "--json")
    hosts.wait_agent(here, "lan:fake-1", "unknown", queued=1)

    (box.folder / "way").write_text("vpn")
    hosts.wait_host(here, "up", "vpn")

    answer = json.loads(sending.communicate(timeout=30)[0])
    assert (answer["outcome"], answer["message"]["to"]) == ("done", "vpn:fake-1")
    assert [each["name"] for each in here.json("list")["agents"]] == ["vpn:fake-1"]


@pytest.mark.slow
def test_what_the_host_changes_in_a_message_counts_here(here, box, pane):
    near, second = composer.start(here), composer.start(box)
    hosts.wait_agent(here, "box:fake-2", "idle")
    hold_with_draft(box, pane)
    readdressed, edited = send(here, "moved"), send(here, "old")
    box.cli("outbox", "edit", edited["id"], "new")
    for message in (readdressed, edited):
        here.cli("outbox", "cancel", message["id"])

    here.cli("outbox", "resend", readdressed["id"], "--to", f"box:{second}")
    here.cli("outbox", "resend", edited["id"], "--to", "fake-1")

    wait_outcome(here, readdressed, "delivered", None)
    assert listed(here, readdressed)["to"] == "box:fake-2"
    here.wait_text(near, "I read this: new", 20)


@pytest.mark.slow
def test_stalled_chain_on_a_host_shows_in_the_summary(here, box, pane):
    second = composer.start(box)
    send(here, "fail")

    send(here, "next", "--after", f"box:{pane}", to=f"box:{second}")

    wait_for(lambda: "1 stalled" in here.format("#{E:@agents-summary}"), 30)
    circle = here.json("send", "box:fake-1", "x", "--after", "box:fake-2", check=False)["message"]
    assert outcome(circle) == ("failed", "deadlock")
    assert "`tmux-agents outbox box:fake-2`" in circle["detail"]
    assert "Cancelled for box:fake-1: on box" in here.cli("outbox", "cancel", circle["id"]).stdout


@pytest.mark.slow
def test_wait_for_a_reply_ends_when_the_hosts_tmux_does(here, box, pane):
    waiting = here.popen("send", "box:fake-1", "slow", "--wait", "--json")
    hosts.wait_agent(here, "box:fake-1", "running")

    box.tmux("kill-server")

    assert json.loads(waiting.communicate(timeout=40)[0])["outcome"] == "exited"
