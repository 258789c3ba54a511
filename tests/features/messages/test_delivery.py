"""Pasting and submitting a message, to an agent that misbehaves."""

import asyncio
import json
import os
import signal
import time
from types import SimpleNamespace

import pytest

from harness import ROOT, composer, wait_for
from harness.faults import sidecar_pid
from harness.keyboard import guard_of
from harness.messages import listed, outcome, send
from harness.quirky import logged, start_quirky
from tmux_agents.agents.discovery import find_agents
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.message import Message
from tmux_agents.features.messages.delivery import Delivery
from tmux_agents.host.capabilities import process_table
from tmux_agents.watcher.live_agent import LiveAgent


def test_agent_that_dies_after_the_last_look_gets_no_paste(server, tmux):
    """Its script goes on, so that tmux sees the same screen and the same program."""
    folder = server.add_profile("fake", (ROOT / "conf/demo/stand-in.toml").read_text())
    pane = server.window(f"exec 2>/dev/null; {composer.COMMAND}; read -r line; eval $line")
    server.wait_text(pane, "Enter sends")
    table, seen = process_table(), guard_of(tmux, pane)
    asyncio.run(table.read_foregrounds([seen.pane.pid]))
    [found] = find_agents(table, load_profiles(folder)[0].values(), seen.pane.pid)
    agent = LiveAgent("id", "fake-1", "fake", seen.pane, found.process, table)
    agent.identify(found)
    agent.see(seen.capture, time.time())
    assert agent.reading.ready
    watcher, message = (
        SimpleNamespace(tmux=tmux, table=table, clients=[]),
        Message("1", "id", "fake-1", "user", 0),
    )

    os.kill(found.process.pid, signal.SIGKILL)
    wait_for(lambda: table.get(found.process.pid) is None)

    assert not asyncio.run(Delivery(watcher, agent, message, "touch ran", lambda _: None).paste())


@pytest.mark.parametrize(("dialog", "enters"), [("covered", 0), ("behind", 1)])
def test_enter_and_its_retry_wait_for_a_dialog_that_follows_the_paste(server, dialog, enters):
    pane = start_quirky(server, at_once=False)

    def is_waiting():
        return [m["reason"] for m in server.json("outbox")["messages"]] == ["blocked"]

    server.popen("send", pane, dialog)
    wait_for(lambda: len(logged(server, "key")) > enters or is_waiting())

    assert logged(server, "key") == ["\r"] * enters


@pytest.mark.slow
def test_messages_sent_together_are_each_submitted_once_though_an_enter_is_swallowed(server):
    pane = start_quirky(server, at_once=True)
    texts = ["swallowed", "one line", "two\nlines", "and\n\nthree"]

    def statuses():
        return [message["status"] for message in server.json("outbox")["messages"]]

    # They gather behind a draft, so that all become free to go at the same moment.
    server.tmux.text(pane, "draft")
    server.wait_text(pane, "> draft")
    for text in texts:
        server.cli("send", pane, text)
    server.keys(pane, "C-u")

    wait_for(lambda: len(logged(server, "prompt")) >= len(texts), 20, lambda: server.screen(pane))
    wait_for(lambda: statuses() == ["delivered"] * len(texts), explain=statuses)
    assert logged(server, "prompt") == texts
    assert logged(server, "key").count("\r") == len(texts) + 1


@pytest.mark.parametrize("knows_refusals", [True, False])
def test_text_that_comes_back_is_submitted_once_and_taken_out(server, knows_refusals):
    pane = start_quirky(server, at_once=True, knows_refusals=knows_refusals)

    refused = server.cli("send", pane, "a secret", check=False)

    words = "Refused: that is private" if knows_refusals else "the agent did not take it"
    assert refused.returncode == 1
    assert f"Failed for quirky-1 (refused): {words}" in refused.stdout
    assert outcome(send(server, pane, "next")["message"]) == ("delivered", None)
    assert logged(server, "key") == ["\r", "\x15", "\r"]
    assert logged(server, "prompt") == ["next"]
    assert "failed" not in server.format("#{E:@agents-summary}")


@pytest.mark.slow
def test_text_that_comes_back_and_cannot_be_taken_out_flags_its_agent(server):
    pane = start_quirky(server, at_once=False, clears=False)
    terminal = server.attach()

    assert outcome(send(server, pane, "a secret")["message"]) == ("failed", "refused")

    wait_for(lambda: server.agent(pane)["attention"])
    assert logged(server, "key") == ["\r"]
    terminal.keys("C-b", "N")
    terminal.wait_text("> a secret")


@pytest.mark.slow
def test_sidecar_that_takes_over_does_not_submit_a_refused_text_again(server):
    pane = start_quirky(server, at_once=True)
    sender = server.popen("send", pane, "a secret", "--json")
    server.wait_text(pane, "Refused")

    os.kill(sidecar_pid(server), signal.SIGKILL)

    assert outcome(json.loads(sender.communicate(timeout=40)[0])["message"])[0] == "failed"
    assert logged(server, "key").count("\r") == 1


@pytest.mark.slow
def test_send_returns_a_long_message_that_gets_no_receipt_as_sending(server):
    pane = start_quirky(server, at_once=True)
    # It keeps only the end of so long a draft on its screen, and ignores the Enter.
    message = send(server, pane, "swallowed " + "word " * 30_000)["message"]

    assert outcome(message) == ("sending", None)
    assert listed(server, message)["id"] == message["id"]
