"""An agent's own queue and our interrupts, with the real profiles and a simulated agent."""

import asyncio
import json
import math
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pytest

from harness.simulation import Deliveries
from tmux_agents.agents.profiles import load_profiles
from tmux_agents.agents.records import RecordFacts
from tmux_agents.core.conversation import Prompt
from tmux_agents.core.evidence import Verdict
from tmux_agents.core.layout import Client
from tmux_agents.core.message import Message
from tmux_agents.core.states import Source, State
from tmux_agents.features.messages import take_out

PROFILES = load_profiles(Path("/nonexistent"))[0]
QUEUED, DELIVERED, WITHDRAWN = (
    ("sending", "agent_queue"),
    ("delivered", None),
    ("failed", "withdrawn"),
)


class World(Deliveries):
    """An agent in an endless turn. Nothing comes of a paste unless the test says so."""

    def set_up(self, kind, *, recorded=True):
        self.rules = PROFILES[kind].send
        self.start()
        self.live = live = self.sidecar.live
        live.found, live.started = replace(live.found, profile=PROFILES[kind]), 0
        live.live_controls.follow(PROFILES[kind], self.clock.now)
        live.records = SimpleNamespace(translate=lambda line: [Prompt(**line)])
        if not recorded:
            live.records, live.facts = None, RecordFacts()
        self.agent.busy_until, self.agent.take = math.inf, lambda *_: None
        return self

    def record(self, text, *, waiting=False):
        with self.agent.file.open("a") as file:
            print(json.dumps({"text": text, "at": self.clock.now, "waiting": waiting}), file=file)

    def say(self, text, seconds=1, *, now=True):
        message = Message(str(len(self.messages())), "a", "a-1", "user", self.clock.now, now=now)
        self.sidecar.see()
        self.call(self.sidecar.outbox.post, self.live, message, text)
        self.wait(seconds)

    def interrupt(self, draft):
        async def run():
            async with self.sidecar.dispatcher.interrupting(self.live):
                self.agent.busy_until, self.agent.composer = 0, draft
                self.sidecar.see()

        self.sidecar.see()
        self.call(lambda: asyncio.ensure_future(run()))
        self.wait(3)

    def outcomes(self):
        return [(message.status, message.reason) for message in self.messages()]


@pytest.fixture
def world():
    world = World()
    with world.stack:
        yield world
        world.kill()
    assert world.faults == []


def test_record_that_is_a_frame_ahead_of_the_screen_withdraws_nothing(world):
    world.set_up("claude")

    def take(text, _key):
        world.agent.composer = text
        world.record(text, waiting=True)
        world.loop.call_later(0.1, setattr, world.agent, "composer", "")

    world.agent.take = take
    world.say("first")

    assert world.outcomes() == [QUEUED]


@pytest.mark.parametrize(
    ("texts", "prompt", "outcomes"),
    [
        (["look at the logs", "ok"], "look at the logs", [DELIVERED, QUEUED]),
        (["look at the logs", "ok"], "look at the logs\nok", [DELIVERED, DELIVERED]),
        (["go on", "go on"], "go on", [DELIVERED, QUEUED]),
        (["go on", "go on"], "go on\n\ngo on", [DELIVERED, DELIVERED]),
    ],
)
def test_each_queued_message_needs_a_receipt_of_its_own(world, texts, prompt, outcomes):
    world.set_up("claude").agent.take = lambda text, _: world.record(text, waiting=True)
    for text in texts:
        world.say(text)

    world.record(prompt)
    world.wait(1)

    assert world.outcomes() == outcomes


def test_persons_paste_is_not_taken_for_the_prompt_that_began_the_turn(world):
    world.set_up("claude").agent.busy_until = 0
    world.agent.take = lambda text, _: world.record(text)
    world.say("run the tests", now=False)
    world.agent.busy_until, world.agent.composer = math.inf, "[Pasted text #1]"

    world.interrupt("[Pasted text #1]")

    assert (world.outcomes(), world.agent.pressed) == ([DELIVERED], [])


@pytest.mark.parametrize(
    ("draft", "key_at", "clears"),
    [
        ("two\nthree\nfour", 0, True),
        ("two\nthree\nfour", 995, False),
        ("theirs\none\ntwo\nthree\nfour", 0, False),
    ],
    ids=["scrolled", "scrolled-after-a-key", "after-their-text"],
)
def test_draft_that_may_start_with_a_persons_text_is_left(world, draft, key_at, clears):
    world.set_up("codex").say("one\ntwo\nthree\nfour", 12)
    world.live.last_rest_at, world.live.last_key_at = 990, key_at

    world.interrupt(draft)

    assert (world.outcomes(), bool(world.agent.pressed)) == ([WITHDRAWN], clears)


def test_key_that_could_quit_the_agent_is_pressed_once_whatever_the_next_frame_shows(world):
    world.set_up("codex").say("ours\nmore", 12)
    keys = []

    async def press(_watcher, _live, key, _row):
        keys.append(key)
        world.agent.composer = world.agent.composer.partition("\n")[2]
        return True

    with mock.patch.object(take_out, "press", press):
        world.interrupt("ours\nmore")

    assert keys == ["C-c"]


def test_paste_that_left_no_trace_is_not_delivered_by_the_end_of_the_turn(world):
    world.set_up("codex", recorded=False).agent.busy_until = world.clock.now + 20

    world.say("never arrived", 30)

    assert world.outcomes() == [("unconfirmed", "no_receipt")]


def test_text_that_comes_back_as_a_goal_pauses_is_withdrawn(world):
    world.set_up("codex").say("queued", 12)
    see = world.sidecar.see

    def see_paused():
        see()
        world.live.verdict = Verdict(State.PAUSED, Source.SCREEN, "goal")

    world.sidecar.see, world.agent.busy_until, world.agent.composer = see_paused, 0, "queued"
    world.wait(3)

    assert world.outcomes() == [WITHDRAWN]


def test_refusal_that_leaves_the_screen_as_it_was_gets_no_second_key(world):
    world.set_up("claude", recorded=False).agent.busy_until = 0
    keys = []

    def take(text, key):
        world.agent.composer += text
        keys.append(key)

    world.agent.take = take
    world.say("a secret", 20, now=False)

    assert (keys, world.outcomes()) == (["\r"], [("failed", "refused")])


def test_queued_text_whose_turn_begins_seconds_after_the_last_one_is_delivered(world):
    world.set_up("codex").say("slow to start", 12)
    see, rested = world.sidecar.see, world.clock.now

    def see_rest():
        see()
        world.live.verdict = Verdict(State.COMPLETE, Source.FILE, since=rested)

    world.sidecar.see, world.agent.busy_until = see_rest, 0
    world.say("next", 5, now=False)
    assert world.outcomes() == [QUEUED, ("held", "busy")]
    world.record("slow to start")
    world.wait(0.5)

    assert world.outcomes()[0] == DELIVERED


def test_gemini_gets_its_lost_enter_again_though_it_has_drawn_a_notice(world):
    world.set_up("gemini").agent.busy_until = 0
    keys = []

    def take(text, key):
        world.agent.composer += text
        keys.extend(key)
        if len(keys) == 1:
            # This changes the row above the composer.
            world.agent.refused.append("a notice")
        elif keys:
            world.record(world.agent.composer)

    world.agent.take = take
    world.say("hello", 5, now=False)

    assert (keys, world.outcomes()) == (["\r", "\r"], [DELIVERED])


def test_chip_that_comes_back_after_a_persons_key_is_refused_left_and_flagged(world):
    world.set_up("claude")

    def take(_text, _key):
        world.agent.composer = "[Pasted text #1 +4 lines]"
        typed_at = world.clock.now + 1
        world.sidecar.clients = [
            Client("c", "$0", "@0", "%1", False, True, typed_at, 80, 24, "root")
        ]

    world.agent.take = take
    world.say("1\n2\n3\n4\n5", 15)

    assert world.outcomes() == [("failed", "refused")]
    assert (len(world.flags), world.agent.pressed) == (1, [])
