import contextlib
import json
import os
import signal
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from harness import ROOT, composer, wait_for
from tmux_agents.store.message_rows import MessageRows
from tmux_agents.store.store import Store

pytestmark = pytest.mark.main_flow


def statuses(server):
    return [(m["status"], m["reason"]) for m in server.json("outbox")["messages"]]


def held(server, pane, text="hello"):
    """A message that waits behind a draft."""
    server.tmux.text(pane, "draft")
    server.wait_text(pane, "> draft")
    message = server.json("send", pane, text)["message"]
    assert message["status"] in ("held", "queued")
    return message["id"]


@pytest.mark.slow
def test_screen_is_the_receipt_and_holds_the_reply_where_there_is_no_record(server):
    pane = composer.start(server)
    watch = server.popen("watch")
    watch.stdout.readline()

    done = server.cli("send", "fake-1", "--wait", input="\ufeffone\r\ntwo\r\n")

    assert done.stdout == "I only pretended, but I read this: one\ntwo\n"
    assert "STAND-IN" in server.json("read", pane, "--screen")["reply"]
    events = (json.loads(line) for line in watch.stdout)
    messages = (event["message"]["status"] for event in events if event["t"] == "message")
    assert [next(messages) for _ in range(3)] == ["queued", "sending", "delivered"]


@pytest.mark.slow
def test_messages_fail_with_their_agent_and_wait_for_a_resend(server):
    pane = composer.start(server)
    terminal = server.attach()
    first, second = held(server, pane, "touch ran"), held(server, pane, "other")
    terminal.wait_text("2 held")
    assert "»2" in terminal.status()

    os.kill(server.agent(pane)["pid"], signal.SIGKILL)
    terminal.wait_text("2 failed")
    successor = composer.start(server)

    assert server.agent(successor)["name"] == "fake-1"
    assert statuses(server) == [("failed", "agent_exited")] * 2
    assert "touch ran" not in server.screen(pane) + server.screen(successor)
    assert server.json("outbox", "resend", first)["message"]["status"] == "delivered"
    server.wait_text(successor, "> touch ran")
    assert server.cli("outbox", "resend", first, check=False).returncode == 1
    server.cli("outbox", "cancel", second)
    wait_for(lambda: "failed" not in terminal.status())


def test_held_messages_outlive_the_sidecar_and_a_cancelled_one_never_goes(server):
    pane = composer.start(server)
    cancelled = held(server, pane, "never")
    waiter = server.popen("send", pane, "kept", "--wait")
    wait_for(lambda: len(statuses(server)) == 2)
    server.cli("outbox", "cancel", cancelled)

    os.kill(server.json("sidecar", "status")["pid"], signal.SIGKILL)
    server.keys(pane, "C-u")

    assert waiter.communicate(timeout=30)[0].endswith("kept\n")
    assert statuses(server) == [("cancelled", None), ("delivered", None)]
    assert "never" not in server.screen(pane)


def test_message_waits_while_someone_types_or_input_is_off(server):
    pane = composer.start(server)
    terminal = server.attach()
    server.tmux("select-pane", "-d", "-t", pane)
    server.cli("send", pane, "hello")
    assert statuses(server) == [("held", "copy_mode")]

    terminal.keys("C-b", "n")
    wait_for(lambda: server.format("#{window_active}", pane) == "1")
    server.tmux("select-pane", "-e", "-t", pane)
    wait_for(lambda: terminal.keys("BSpace") or statuses(server) == [("held", "typing")])

    server.wait_text(pane, "> hello")


def test_synchronized_neighbour_gets_no_key(server):
    pane = composer.start(server)
    neighbour = composer.start(server, server.tmux("splitw", "-dPF", "#{pane_id}", "-t", pane))
    server.cli("send", neighbour, "deploy")
    server.wait_state(neighbour, "blocked")
    server.tmux("set", "-w", "-t", pane, "synchronize-panes", "on")

    server.cli("send", pane, "hello", "--wait")

    assert server.agent(neighbour)["state"] == "blocked"


@pytest.mark.slow
def test_wait_ends_when_the_agent_exits(server):
    pane = composer.start(server)
    assert server.json("wait", pane, "--until", "Idle,complete")["outcome"] == "done"
    waiter = server.popen("send", pane, "slow", "--wait", "--json")
    os.kill(server.wait_state(pane, "running")["pid"], signal.SIGKILL)

    answer = json.loads(waiter.communicate(timeout=20)[0])

    assert (answer["outcome"], answer["agent"]["state"]) == ("exited", "exited")
    assert waiter.returncode == 1


@pytest.mark.slow
def test_bad_input_is_refused_with_nothing_stored(server):
    pane = composer.start(server)
    server.cli("report", "idle", "--pane", "%0")
    for words, data, code in (
        ([pane], b"", "usage"),
        ([pane], b" \x03\r\n", "usage"),
        ([pane], b"caf\xe9", "usage"),
        ([pane, b"caf\xe9"], b"", "usage"),
        ([pane], "é".encode() * (128 << 10) + b"x", "prompt_too_large"),
        ([pane, "plain", "--command"], b"", "usage"),
        ([pane, "x", "--wait", "--timeout", "soon"], b"", "usage"),
        (["nobody", "x"], b"", "not_found"),
        (["%0", "x"], b"", "not_permitted"),
    ):
        command = [ROOT / "scripts/tmux-agents", "-S", server.socket, "send", *words, "--json"]
        done = subprocess.run(command, input=data, env=server.env, capture_output=True, check=False)
        assert json.loads(done.stdout)["error_detail"]["code"] == code, words
    assert statuses(server) == []


@pytest.mark.slow
def test_a_thousand_messages_may_wait_and_no_more(server):
    pane = composer.start(server)
    held(server, pane)
    log = Path(server.json("sidecar", "stop")["log"])
    with contextlib.closing(Store(str(log.with_name("store.sqlite")))) as store:
        rows = MessageRows(store)
        [first] = rows.having()
        for number in range(998):
            rows.add(replace(first, id=f"stored-{number}"), "text")

    server.cli("send", pane, "the last")

    refusal = server.json("send", pane, "one more", check=False)
    assert refusal["error_detail"]["code"] == "outbox_full"
    wait_for(lambda: server.option(pane, "@agent-queued") == "1000")


@pytest.mark.slow
def test_stdin_follows_the_text_only_when_asked_for(server):
    pane = composer.start(server)

    unasked = server.cli("send", pane, "fix this", "--wait", input="2 failed\n")
    asked = server.cli("send", pane, "fix this\n", "--stdin", "--wait", input="\ufeff2 failed\r\n")
    nothing = server.cli("send", pane, "fix that", input="")

    assert unasked.stdout.endswith("I read this: fix this\n")
    assert "add --stdin" in unasked.stderr
    assert asked.stdout.endswith("I read this: fix this\n\n2 failed\n")
    assert (asked.stderr, nothing.stderr) == ("", "")
