"""Pasting and submitting a message, to an agent that misbehaves."""

import asyncio
import os
import signal
import time
from types import SimpleNamespace

import pytest

from harness import ROOT, composer, wait_for
from harness.keyboard import guard_of
from harness.quirky import logged, start_quirky
from tmux_agents.agents.discovery import find_agents
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.core.message import Message
from tmux_agents.features.messages.delivery import Delivery
from tmux_agents.host.processes import ProcTable
from tmux_agents.watcher.live_agent import LiveAgent


def test_agent_that_dies_after_the_last_look_gets_no_paste(server, tmux):
    """Its script goes on, so that tmux sees the same screen and the same program."""
    folder = server.add_profile("fake", (ROOT / "conf/demo/stand-in.toml").read_text())
    pane = server.window(f"exec 2>/dev/null; {composer.COMMAND}; read -r line; eval $line")
    server.wait_text(pane, "Enter sends")
    table, seen = ProcTable(), guard_of(tmux, pane)
    [found] = find_agents(table, load_profiles(folder)[0].values(), seen.pane.pid)
    agent = LiveAgent("id", "fake-1", "fake", seen.pane, found.process, table)
    agent.identify(found)
    agent.see(seen.capture, time.time())
    assert agent.reading.ready
    watcher, message = (
        SimpleNamespace(tmux=tmux, clients=[]),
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
