"""A failed turn holds the messages that were waiting, until they are released."""

import os
import signal
from dataclasses import replace

import pytest

from harness import composer, wait_for
from harness.faults import sidecar_pid
from harness.messages import listed, outcome, send, wait_status
from tmux_agents.core.conversation import Began, Conversation, Ended, Prompt
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.message import Message
from tmux_agents.core.states import Ending, Source, State
from tmux_agents.features.messages.failed_turns import released, reviewed

WAITING = Message("1", "a", "a-1", "user", created=100)
FAILED = [Began(90), Prompt("step 1", 90), Ended(110, Ending.FAILED)]
FINISHED = Ended(130, Ending.FINISHED, reply="done")


def review(message, state, entries, since=110):
    conversation = Conversation()
    for entry in entries:
        conversation = conversation.after(entry)
    return reviewed(message, Verdict(state, Source.FILE, since=since), conversation, now=140)


def test_only_a_message_that_was_waiting_is_held():
    assert review(WAITING, State.ERROR, FAILED).is_behind_failure
    assert not review(replace(WAITING, created=120), State.ERROR, FAILED).is_behind_failure


def test_message_from_before_the_clock_was_set_back_is_held():
    assert review(replace(WAITING, created=4000), State.ERROR, FAILED).is_behind_failure


def test_failure_holds_though_the_next_turn_hid_it():
    entries = [*FAILED, Began(110), Prompt("from its own queue", 110)]

    assert review(WAITING, State.RUNNING, entries).is_behind_failure
    assert review(WAITING, State.COMPLETE, [*entries, FINISHED]).is_behind_failure


def test_attempt_that_the_agent_repeats_holds_nothing():
    assert not review(WAITING, State.RUNNING, [*FAILED, Began(111)]).is_behind_failure


@pytest.mark.parametrize(
    ("later", "goes"),
    [
        ([Began(120), FINISHED], True),
        ([Began(120), Prompt("a repair", 120), FINISHED], False),
        ([Began(120), Ended(130, Ending.FINISHED, doubtful=True)], False),
    ],
    ids=["continued", "another-prompt", "compacted"],
)
def test_only_the_turn_that_failed_releases_by_completing(later, goes):
    held = review(WAITING, State.ERROR, FAILED)

    assert review(held, State.COMPLETE, FAILED + later, since=130).is_behind_failure != goes


def test_released_message_is_held_only_by_a_later_failure():
    free = released(review(WAITING, State.ERROR, FAILED), now=120)

    assert not review(free, State.ERROR, FAILED).is_behind_failure
    assert review(free, State.ERROR, FAILED, since=130).is_behind_failure


@pytest.mark.slow
def test_hold_outlasts_the_sidecar_and_later_turns(server):
    pane = composer.start(server)
    server.tmux.text(pane, "fail")
    server.wait_text(pane, "> fail")
    step2 = send(server, pane, "step2")["message"]
    server.keys(pane, "Enter")
    wait_status(server, pane, step2, "held", "failed_turn")

    assert send(server, pane, "repair", "--wait")["outcome"] == "done"
    os.kill(sidecar_pid(server), signal.SIGKILL)
    waited = server.cli("wait", pane, check=False)

    assert waited.returncode == 1
    assert "outbox release fake-1" in waited.stderr
    assert outcome(listed(server, step2)) == ("held", "failed_turn")
    timed_out = server.json("wait", pane, "--until", "exited", "--timeout", "0.2", check=False)
    assert timed_out["outcome"] == "timeout"
    assert "Delivered to fake-1" in server.cli("outbox", "release", "fake-1").stdout
    assert "no failed turn holds" in server.cli("outbox", "release", "fake-1").stderr
    server.cli("rename", pane, "release")
    assert len(server.json("outbox", "release")["messages"]) == 2


@pytest.mark.slow
@pytest.mark.timeout(180)
def test_draft_that_holds_a_message_for_a_minute_is_where_the_next_key_goes(server):
    pane = composer.start(server)
    terminal = server.attach()
    server.tmux.text(pane, "forgotten")
    server.wait_text(pane, "> forgotten")
    message = send(server, pane, "hello")["message"]
    assert not server.agent(pane)["attention"]

    wait_for(lambda: server.option(pane, "@agent-attention"), 90)
    terminal.keys("C-b", "N")
    terminal.wait_text("> forgotten")
    terminal.keys("C-u")

    wait_status(server, pane, message, "delivered")
    assert not server.agent(pane)["attention"]
