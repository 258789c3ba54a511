"""Whatever happens to the agent or the sidecar, a message arrives once or its sender is told."""

import pytest
from hypothesis import settings

from harness.damage import times
from harness.simulation import DRAFT, Deliveries
from tmux_agents.core.action_rules import SendRules
from tmux_agents.core.message import MessageStatus
from tmux_agents.core.states import State

TestDeliveries = Deliveries.TestCase
TestDeliveries.settings = settings(times(1), stateful_step_count=20)


def test_paste_that_a_person_has_typed_onto_is_never_submitted():
    world = Deliveries()
    world.begin(at_once=False)
    world.toggle(what="draft", when="sequel")
    composer = world.agent.composer
    world.teardown()
    assert composer == f"<m0> {DRAFT}"
    assert world.agent.prompts == ["<m1>"]


@pytest.mark.parametrize(("name", "delay"), [("short", 0), ("long" * 20_000, 30)], ids=["0", "30"])
def test_prompt_that_is_taken_late_is_delivered_with_its_turn_seen(name, delay):
    world, seen, pasted = Deliveries(), [], []
    world.rules = SendRules(at_once=True)
    world.start()
    sidecar, take, due = world.sidecar, world.agent.take, world.clock.now + delay

    async def look(_live):
        sidecar.see()
        if pasted and world.clock.now >= due:
            take(*pasted.pop())

    sidecar.look, world.agent.take = look, lambda *typed: pasted.append(typed)
    sidecar.outbox.changed.subscribe(lambda m: seen.append((m.status, sidecar.live.verdict.state)))
    world.post(name)
    world.wait(delay + 1)
    world.teardown()

    assert [status for status, _ in seen].count(MessageStatus.UNCONFIRMED) == 0
    assert seen[-1] == (MessageStatus.DELIVERED, State.RUNNING)
