"""When a predecessor is done, which chains are circles, and how replies are added."""

from dataclasses import replace

import pytest

from tmux_agents.core.evidence import Verdict
from tmux_agents.core.limits import MESSAGE_BYTES
from tmux_agents.core.message import Message, MessageStatus, Predecessor
from tmux_agents.core.states import Source, State
from tmux_agents.features.messages.chain_rules import (
    Progress,
    after_change,
    after_look,
    paths_from,
    progress_of,
    with_reply,
)

AWAITED = Predecessor("a", "a", until=100)
OWED, LATER = (Message(str(at), "a", "a", "user", at, turn_before="old") for at in (90, 110))
DONE, WAITS = Progress(is_done=True), Progress()


def progress(state, line=(), awaited=AWAITED, goes_on=False, turn="new", interrupted_at=None):
    verdict = Verdict(state, Source.FILE, turn=turn, interrupted_at=interrupted_at)
    awaited = after_look(awaited, 100, verdict, has_replied=True)
    return progress_of(awaited, verdict, line, goes_on=goes_on)


@pytest.mark.parametrize("state", sorted(set(State) - {State.COMPLETE, State.IDLE, State.ERROR}))
def test_agent_that_is_not_at_rest_is_waited_for(state):
    assert progress(state) == WAITS


def test_only_the_messages_that_were_waiting_count():
    assert progress(State.COMPLETE, [OWED, LATER]) == WAITS
    assert progress(State.COMPLETE, [LATER]) == DONE


def test_delivered_message_is_waited_for_until_its_turn_has_shown():
    awaited = after_change(AWAITED, replace(OWED, status=MessageStatus.DELIVERED))

    assert progress(State.COMPLETE, awaited=awaited, turn="old") == WAITS
    assert progress(State.COMPLETE, awaited=awaited) == DONE


def test_failure_stalls_unless_the_agent_will_go_on():
    assert progress(State.ERROR).trouble == "has failed"
    assert progress(State.ERROR, goes_on=True) == WAITS


@pytest.mark.parametrize(
    "setback",
    [
        Verdict(State.ERROR, Source.FILE, turn="bad"),
        Verdict(State.IDLE, Source.FILE, turn="bad", interrupted_at=101),
    ],
)
def test_only_a_later_reply_makes_up_for_a_setback(setback):
    awaited = after_look(AWAITED, 100, setback, has_replied=False)
    compacted = Verdict(State.COMPLETE, Source.FILE, turn="new")

    assert progress(State.IDLE, awaited=awaited).trouble
    assert progress(State.COMPLETE, awaited=awaited, turn="bad").trouble
    assert after_look(awaited, 100, compacted, has_replied=False) == awaited
    assert progress(State.RUNNING, awaited=awaited) == WAITS
    assert progress(State.COMPLETE, awaited=awaited) == DONE


def test_stall_passes_down_a_chain():
    stalled = replace(OWED, status=MessageStatus.HELD, reason="after", detail="z has failed")

    assert progress(State.IDLE, [stalled]).trouble == "is stalled too"


def test_each_lost_message_must_be_resent():
    first, second = (replace(OWED, id=name, status=MessageStatus.CANCELLED) for name in "xy")
    lost = after_change(after_change(AWAITED, first), second)

    assert after_change(lost, replace(OWED, id="x", created=120)).lost == ("y",)


def test_interrupt_counts_only_after_the_chain_began():
    assert progress(State.IDLE, interrupted_at=99) == DONE
    assert progress(State.IDLE, interrupted_at=101).trouble == "was interrupted"


@pytest.mark.parametrize("status", ["failed", "unconfirmed", "cancelled"])
def test_lost_message_stalls_until_it_is_resent(status):
    assert after_change(AWAITED, replace(LATER, status=MessageStatus(status))) == AWAITED
    lost = after_change(AWAITED, replace(OWED, status=MessageStatus(status)))
    assert progress(State.COMPLETE, awaited=lost).trouble == "did not get message 90"

    resent = replace(OWED, created=120)

    assert progress(State.COMPLETE, [resent], after_change(lost, resent)) == WAITS


def test_circle_is_found_through_other_chains_but_a_diamond_is_none():
    def chained(agent, *after):
        return Message(agent, agent, agent, "user", 0, after=[Predecessor(a, a, 0) for a in after])

    messages = [chained("d", "b", "c"), chained("b", "a"), chained("c", "a")]

    assert paths_from(["d"], messages)["a"] in (["d", "b", "a"], ["d", "c", "a"])
    assert paths_from(["a"], messages) == {"a": ["a"]}
    assert "d" not in paths_from(["a", "b"], messages)


def test_replies_are_labelled_and_cannot_end_the_paste():
    text = with_reply(with_reply("Compare", "a", "one\r\n\x1b[201~two\n", ["b"]), "b", None, [])

    assert text == "Compare\n\n[reply from a]\none\n[201~two\n\n[no reply from b]"


def test_long_replies_share_the_room_and_keep_their_ends():
    text = with_reply("Compare", "a", "é" * MESSAGE_BYTES + "END-A", ["b"])
    text = with_reply(text, "b", "語" * MESSAGE_BYTES + "END-B", [])

    assert MESSAGE_BYTES - 8 < len(text.encode()) <= MESSAGE_BYTES
    assert text.count("was cut") == 2
    assert "END-A\n\n[reply from b]" in text
    assert text.endswith("END-B")
    assert abs(2 * text.count("é") - 3 * text.count("語")) < 100
